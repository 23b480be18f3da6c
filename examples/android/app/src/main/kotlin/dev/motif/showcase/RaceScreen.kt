package dev.motif.showcase

import androidx.compose.foundation.background
import androidx.compose.foundation.layout.*
import androidx.compose.material3.*
import androidx.compose.runtime.*
import androidx.compose.ui.Alignment
import androidx.compose.ui.Modifier
import androidx.compose.ui.unit.dp

@Composable
fun RaceScreen(model: RaceModel) {
    val state by model.state.collectAsState()
    Choices(RACE_SIZES, state.size, { "$it" }, model::setSize)
    Button({ model.run() }, Modifier.fillMaxWidth(), enabled = !state.running) {
        Text(if (state.running) "Running…" else "Multiply ${state.size} × ${state.size} matrices")
    }
    state.laps.drop(1).filter { it.correct }.minByOrNull { it.milliseconds }?.let { best ->
        Section("Speed-up over the Kotlin loop", CardDefaults.cardColors(MaterialTheme.colorScheme.primaryContainer)) {
            Row(horizontalArrangement = Arrangement.spacedBy(16.dp), verticalAlignment = Alignment.CenterVertically) {
                Text("${state.speedUp(best).fixed(1)}×", style = MaterialTheme.typography.displayMedium)
                Text(best.runner.title)
            }
        }
    }
    for (lap in state.laps) {
        Section(lap.runner.title) {
            Figures(
                "latency" to "${lap.milliseconds.fixed(2)} ms",
                "GFLOP/s" to lap.gflops.fixed(1),
                "error ${"%.0e".format(lap.error)}" to if (lap.correct) "Correct" else "Wrong",
            )
            val share = lap.gflops / state.laps.maxOf { it.gflops }
            Box(Modifier.fillMaxWidth(share.toFloat()).height(6.dp).background(MaterialTheme.colorScheme.primary, MaterialTheme.shapes.small))
        }
    }
    state.problem?.let { Trouble("Not everything ran", it) }
}
