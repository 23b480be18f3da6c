package dev.motif.showcase

import androidx.compose.foundation.Canvas
import androidx.compose.foundation.border
import androidx.compose.foundation.layout.*
import androidx.compose.foundation.text.BasicTextField
import androidx.compose.foundation.text.KeyboardOptions
import androidx.compose.material.icons.Icons
import androidx.compose.material.icons.filled.Close
import androidx.compose.material3.*
import androidx.compose.runtime.*
import androidx.compose.ui.Alignment
import androidx.compose.ui.Modifier
import androidx.compose.ui.geometry.Offset
import androidx.compose.ui.graphics.SolidColor
import androidx.compose.ui.semantics.contentDescription
import androidx.compose.ui.semantics.semantics
import androidx.compose.ui.text.input.KeyboardType
import androidx.compose.ui.unit.dp
import kotlin.math.roundToInt

@Composable
fun LogisticScreen(model: LogisticModel) {
    val state by model.state.collectAsState()
    Section("Model after ${state.done} iterations", CardDefaults.cardColors(MaterialTheme.colorScheme.primaryContainer)) {
        val (w1, w2, b) = state.weights.map { it.fixed(4) }
        Figures("w1" to w1, "w2" to w2, "b" to b, "loss" to (state.losses.lastOrNull()?.fixed(4) ?: "–"))
        LossCurve(state.losses)
    }
    Section("Training") {
        Setting("Iterations", "${state.iterations}", state.iterations.toFloat(), 10f..2000f) {
            model.setIterations((it / 10).roundToInt() * 10)
        }
        Setting("Rate", state.rate.fixed(2), state.rate, 0.01f..1f, model::setRate)
        Button({ model.train() }, Modifier.fillMaxWidth(), enabled = !state.training) { Text("Train") }
    }
    state.problem?.let { Trouble("Cannot train", it) }
    Section("Probability that y is 1: ${(100 * state.probability).fixed(1)}%") {
        Setting("x1", state.probeX1.fixed(2), state.probeX1, -2f..2f) { model.setProbe(it, state.probeX2) }
        Setting("x2", state.probeX2.fixed(2), state.probeX2, -2f..2f) { model.setProbe(state.probeX1, it) }
    }
    Section("Data: x1, x2 and y") {
        state.samples.forEachIndexed { index, sample ->
            SampleRow(index + 1, sample, { model.setSample(index, it) }, { model.removeSample(index) })
        }
        TextButton(model::addSample) { Text("Add a row") }
    }
}

@Composable
private fun LossCurve(losses: List<Float>) {
    val colour = MaterialTheme.colorScheme.primary
    Canvas(Modifier.fillMaxWidth().height(48.dp)) {
        val top = losses.maxOrNull()?.takeIf { it > 0 && it.isFinite() } ?: return@Canvas
        val points = losses.mapIndexed { at, loss -> Offset(size.width * at / losses.lastIndex, size.height * (1 - loss / top)) }
        points.zipWithNext { from, to -> drawLine(colour, from, to, 2.dp.toPx()) }
    }
}

@Composable
private fun Setting(name: String, shown: String, value: Float, range: ClosedFloatingPointRange<Float>, set: (Float) -> Unit) =
    Row(verticalAlignment = Alignment.CenterVertically) {
        Text("$name $shown", Modifier.width(112.dp), style = MaterialTheme.typography.bodyMedium)
        Slider(value, set, Modifier.semantics { contentDescription = name }, valueRange = range)
    }

@Composable
private fun SampleRow(number: Int, sample: Sample, change: (Sample) -> Unit, remove: () -> Unit) =
    Row(horizontalArrangement = Arrangement.spacedBy(8.dp), verticalAlignment = Alignment.CenterVertically) {
        Feature("x1 of row $number", sample.x1) { change(sample.copy(x1 = it)) }
        Feature("x2 of row $number", sample.x2) { change(sample.copy(x2 = it)) }
        Switch(sample.label, { change(sample.copy(label = it)) }, Modifier.semantics { contentDescription = "y of row $number" })
        IconButton(remove) { Icon(Icons.Filled.Close, "Remove row $number") }
    }

@Composable
private fun RowScope.Feature(name: String, text: String, change: (String) -> Unit) {
    val colours = MaterialTheme.colorScheme
    val outline = if (text.toFeature() == null) colours.error else colours.outline
    BasicTextField(
        text,
        change,
        Modifier.weight(1f).border(1.dp, outline, MaterialTheme.shapes.small).padding(10.dp).semantics { contentDescription = name },
        textStyle = MaterialTheme.typography.bodyMedium.copy(colours.onSurface),
        keyboardOptions = KeyboardOptions(keyboardType = KeyboardType.Decimal),
        singleLine = true,
        cursorBrush = SolidColor(colours.primary),
    )
}
