// The only file that needs Android. The rest also runs on a desktop.
package dev.motif.showcase

import android.os.Bundle
import androidx.activity.ComponentActivity
import androidx.activity.compose.setContent
import androidx.activity.enableEdgeToEdge
import androidx.activity.viewModels
import androidx.compose.foundation.layout.imePadding
import androidx.compose.ui.Modifier
import androidx.lifecycle.ViewModel
import androidx.lifecycle.viewModelScope

/** Keeps the models while the phone turns. */
class Retained : ViewModel() {
    val models = Models(viewModelScope)

    override fun onCleared() = models.close()
}

class MainActivity : ComponentActivity() {
    private val retained: Retained by viewModels()

    override fun onCreate(savedInstanceState: Bundle?) {
        enableEdgeToEdge()
        super.onCreate(savedInstanceState)
        setContent { App(retained.models, Modifier.imePadding()) }
    }
}
