package dev.motif.showcase

import androidx.compose.foundation.horizontalScroll
import androidx.compose.foundation.isSystemInDarkTheme
import androidx.compose.foundation.layout.*
import androidx.compose.foundation.rememberScrollState
import androidx.compose.foundation.verticalScroll
import androidx.compose.material.icons.Icons
import androidx.compose.material.icons.filled.Edit
import androidx.compose.material.icons.filled.PlayArrow
import androidx.compose.material.icons.filled.Star
import androidx.compose.material3.*
import androidx.compose.runtime.*
import androidx.compose.runtime.saveable.rememberSaveable
import androidx.compose.ui.Alignment
import androidx.compose.ui.Modifier
import androidx.compose.ui.graphics.vector.ImageVector
import androidx.compose.ui.text.font.FontFamily
import androidx.compose.ui.text.style.TextOverflow
import androidx.compose.ui.unit.dp

private enum class Page(val label: String, val title: String, val icon: ImageVector) {
    LOGISTIC("Learn", "Logistic regression", Icons.Filled.Star),
    EDITOR("Edit", "Shader editor", Icons.Filled.Edit),
    RACE("Race", "CPU against GPU", Icons.Filled.PlayArrow),
}

@OptIn(ExperimentalMaterial3Api::class)
@Composable
fun App(models: Models, modifier: Modifier = Modifier) {
    var page by rememberSaveable { mutableStateOf(Page.LOGISTIC) }
    val device by models.device.collectAsState()
    MaterialTheme(if (isSystemInDarkTheme()) darkColorScheme() else lightColorScheme()) {
        Scaffold(
            modifier,
            topBar = {
                TopAppBar(title = {
                    Column {
                        Text(page.title)
                        Text(device, style = MaterialTheme.typography.labelMedium, maxLines = 1, overflow = TextOverflow.Ellipsis)
                    }
                })
            },
            bottomBar = {
                NavigationBar {
                    for (each in Page.entries) {
                        NavigationBarItem(page == each, { page = each }, { Icon(each.icon, null) }, label = { Text(each.label) })
                    }
                }
            },
        ) { insets ->
            key(page) {
                Column(
                    Modifier.padding(insets).verticalScroll(rememberScrollState()).padding(16.dp, 4.dp, 16.dp, 16.dp),
                    Arrangement.spacedBy(12.dp),
                ) {
                    when (page) {
                        Page.LOGISTIC -> LogisticScreen(models.logistic)
                        Page.EDITOR -> EditorScreen(models.editor)
                        Page.RACE -> RaceScreen(models.race)
                    }
                }
            }
        }
    }
}

@Composable
fun Section(title: String, colors: CardColors? = null, content: @Composable ColumnScope.() -> Unit) {
    val outline = CardDefaults.outlinedCardBorder().takeIf { colors == null }
    Card(Modifier.fillMaxWidth(), colors = colors ?: CardDefaults.outlinedCardColors(), border = outline) {
        Column(Modifier.padding(16.dp, 12.dp), Arrangement.spacedBy(4.dp)) {
            Text(title, style = MaterialTheme.typography.titleSmall)
            content()
        }
    }
}

@Composable
fun Trouble(title: String, message: String) = Section(title, CardDefaults.cardColors(MaterialTheme.colorScheme.errorContainer)) {
    Text(message.trimEnd(), style = MaterialTheme.typography.bodySmall, fontFamily = FontFamily.Monospace)
}

/** Named values, side by side. */
@Composable
fun Figures(vararg figures: Pair<String, String>) = Row(verticalAlignment = Alignment.Bottom) {
    for ((name, value) in figures) {
        Column(Modifier.weight(1f)) {
            Text(name, style = MaterialTheme.typography.labelSmall)
            Text(value, style = MaterialTheme.typography.titleMedium, maxLines = 1)
        }
    }
}

@OptIn(ExperimentalMaterial3Api::class)
@Composable
fun <T> Choices(all: List<T>, chosen: T, label: (T) -> String, choose: (T) -> Unit) =
    Row(Modifier.horizontalScroll(rememberScrollState()), Arrangement.spacedBy(8.dp)) {
        for (each in all) FilterChip(each == chosen, { choose(each) }, { Text(label(each)) })
    }
