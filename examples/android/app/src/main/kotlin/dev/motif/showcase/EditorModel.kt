package dev.motif.showcase

import dev.motif.kernels.MotifEngine
import dev.motif.kernels.MotifException
import dev.motif.kernels.MotifKernel
import dev.motif.kernels.MotifLanguage
import dev.motif.kernels.shaped
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.asStateFlow
import kotlinx.coroutines.flow.update
import kotlinx.coroutines.launch

data class Output(val name: String, val values: List<Number>)

/** In milliseconds. The first run also makes the kernel's code for the device, and its pipeline. */
data class Latency(val kernel: String, val compile: Double, val firstRun: Double, val nextRun: Double)

/** [line] counts from 1, and is 0 if there is none. */
data class Problem(val message: String, val line: Int)

data class EditorState(
    val preset: Preset = Preset.VECTOR_ADD,
    val language: MotifLanguage = MotifLanguage.PYTHON,
    val text: String = preset.source(language),
    val running: Boolean = false,
    val outputs: List<Output> = emptyList(),
    val problem: Problem? = null,
    val log: List<Latency> = emptyList(), // the latest first
)

class EditorModel(private val engine: MotifEngine, private val scope: CoroutineScope) {
    private val current = MutableStateFlow(EditorState())
    private val drafts = mutableMapOf<Pair<Preset, MotifLanguage>, String>()
    val state = current.asStateFlow()

    /** Each preset keeps its edits while another is shown. */
    fun choose(preset: Preset, language: MotifLanguage) = current.update {
        drafts[it.preset to it.language] = it.text
        val text = drafts[preset to language] ?: preset.source(language)
        it.copy(preset = preset, language = language, text = text, outputs = emptyList(), problem = null)
    }

    fun edit(text: String) = current.update { it.copy(text = text) }

    fun reset() = current.update { it.copy(text = it.preset.source(it.language), problem = null) }

    /** Compiles the text, and runs its first kernel. */
    fun run() = scope.launch {
        val setup = current.value
        current.update { it.copy(running = true) }
        try {
            val (outputs, latency) = engine.await { compileAndRun(setup) }
            current.update { it.copy(outputs = outputs, problem = null, log = (listOf(latency) + it.log).take(20)) }
        } catch (failure: MotifException) {
            current.update { it.copy(outputs = emptyList(), problem = Problem(failure.message.orEmpty(), failure.line)) }
        } finally {
            current.update { it.copy(running = false) }
        }
    }

    private fun compileAndRun(setup: EditorState): Pair<List<Output>, Latency> {
        val start = System.nanoTime()
        engine.compile(setup.text, setup.language).use { program ->
            val compile = (System.nanoTime() - start) / 1e6
            val kernel = program.kernels.firstOrNull()
                ?: throw MotifException(MotifException.Kind.COMPILE, "There is no kernel: mark a function with @motif.kernel.")
            val (first, next) = List(2) { kernel.parameters.map { argumentFor(it, setup.preset) } }
            val times = listOf(first, next).map { arguments ->
                milliseconds { kernel(*Array(arguments.size) { arguments[it].passed }, grid = setup.preset.grid) }
            }
            val outputs = kernel.parameters.zip(first).filter { (parameter) -> parameter.written }
                .map { (parameter, argument) -> Output(parameter.name, argument.values) }
            return outputs to Latency(kernel.name, compile, times[0], times[1])
        }
    }
}

/** [values] shows a buffer's contents as they change. */
private class Argument(val passed: Any, val values: List<Number> = emptyList())

// Edited text may have any parameters. Those that the preset does not name get something plain.
private fun argumentFor(parameter: MotifKernel.Parameter, preset: Preset): Argument {
    val given = preset.inputs[parameter.name]
    val whole = parameter.type == "i32" || parameter.type == "u32"
    if (parameter.rank == 0) {
        val number = given as? Number
        return Argument(if (whole) number?.toInt() ?: preset.side else number ?: 1)
    }
    val shape = if (parameter.rank == 1) IntArray(0) else IntArray(minOf(parameter.rank, 4)) { preset.side }
    val count = if (parameter.rank == 1) preset.side else shape.reduce(Int::times)
    val numbers = (given as? List<*>)?.filterIsInstance<Number>()?.takeIf { parameter.rank == 1 || it.size == count }
        ?: List(count) { if (parameter.written) 0 else it + 1 }
    return if (whole) {
        IntArray(numbers.size) { numbers[it].toInt() }.let { Argument(it.shaped(*shape), it.asList()) }
    } else {
        FloatArray(numbers.size) { numbers[it].toFloat() }.let { Argument(it.shaped(*shape), it.asList()) }
    }
}
