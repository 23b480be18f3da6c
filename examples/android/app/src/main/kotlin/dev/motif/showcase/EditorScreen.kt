package dev.motif.showcase

import androidx.compose.foundation.background
import androidx.compose.foundation.horizontalScroll
import androidx.compose.foundation.layout.*
import androidx.compose.foundation.rememberScrollState
import androidx.compose.foundation.text.BasicTextField
import androidx.compose.foundation.text.KeyboardOptions
import androidx.compose.material3.*
import androidx.compose.runtime.*
import androidx.compose.ui.Alignment
import androidx.compose.ui.Modifier
import androidx.compose.ui.graphics.Color
import androidx.compose.ui.graphics.SolidColor
import androidx.compose.ui.semantics.contentDescription
import androidx.compose.ui.semantics.semantics
import androidx.compose.ui.text.SpanStyle
import androidx.compose.ui.text.TextStyle
import androidx.compose.ui.text.buildAnnotatedString
import androidx.compose.ui.text.font.FontFamily
import androidx.compose.ui.text.input.KeyboardType
import androidx.compose.ui.text.style.TextAlign
import androidx.compose.ui.text.withStyle
import androidx.compose.ui.unit.dp
import androidx.compose.ui.unit.sp
import dev.motif.kernels.MotifLanguage

private val CODE = TextStyle(fontFamily = FontFamily.Monospace, fontSize = 12.sp, lineHeight = 17.sp)
private val LANGUAGES = mapOf(MotifLanguage.PYTHON to "Python", MotifLanguage.GLSL to "GLSL")

@Composable
fun EditorScreen(model: EditorModel) {
    val state by model.state.collectAsState()
    Choices(Preset.entries, state.preset, { it.title }) { model.choose(it, state.language) }
    Code(state.text, state.problem?.line ?: 0, model::edit)
    Row(verticalAlignment = Alignment.CenterVertically) {
        Choices(LANGUAGES.keys.toList(), state.language, LANGUAGES::getValue) { model.choose(state.preset, it) }
        Spacer(Modifier.weight(1f))
        TextButton(model::reset) { Text("Reset") }
        Button({ model.run() }, enabled = !state.running) { Text("Run") }
    }
    state.problem?.let { Trouble(if (it.line > 0) "Error on line ${it.line}" else "Error", it.message) }
    for ((name, values) in state.outputs) {
        Section("Output: $name", CardDefaults.cardColors(MaterialTheme.colorScheme.primaryContainer)) {
            val grid = state.preset.grid
            for (row in if (grid.y > 1) values.chunked(grid.x) else listOf(values)) {
                Text(row.joinToString("  ") { "$it".removeSuffix(".0").padStart(2) }, style = CODE)
            }
        }
    }
    if (state.log.isNotEmpty()) {
        Section("Latency, in milliseconds") {
            LogLine("kernel", "compile", "first run", "next run")
            for (each in state.log) LogLine(each.kernel, each.compile.fixed(2), each.firstRun.fixed(2), each.nextRun.fixed(2))
        }
    }
}

@Composable
private fun LogLine(vararg cells: String) = Row {
    cells.forEachIndexed { at, cell ->
        Text(cell, Modifier.weight(1f), style = CODE, maxLines = 1, textAlign = if (at == 0) TextAlign.Start else TextAlign.End)
    }
}

// Lines scroll sideways and never wrap, so that they stay beside their numbers.
@Composable
private fun Code(text: String, badLine: Int, edit: (String) -> Unit) {
    val colours = MaterialTheme.colorScheme
    val numbers = buildAnnotatedString {
        for (line in 1..text.lines().size) {
            val bad = line == badLine
            val style = SpanStyle(if (bad) colours.onError else colours.outline, background = if (bad) colours.error else Color.Unspecified)
            if (line > 1) append('\n')
            withStyle(style) { append("$line".padStart(2)) }
        }
    }
    Row(Modifier.fillMaxWidth().background(colours.surfaceVariant, MaterialTheme.shapes.medium).padding(8.dp)) {
        Text(numbers, Modifier.padding(end = 8.dp), style = CODE)
        BasicTextField(
            text,
            edit,
            Modifier.horizontalScroll(rememberScrollState()).widthIn(min = 280.dp).semantics { contentDescription = "Source" },
            textStyle = CODE.copy(colours.onSurface),
            keyboardOptions = KeyboardOptions(keyboardType = KeyboardType.Ascii),
            cursorBrush = SolidColor(colours.primary),
        )
    }
}
