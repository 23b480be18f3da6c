package dev.motif.showcase

import dev.motif.kernels.MotifEngine
import dev.motif.kernels.MotifException
import dev.motif.kernels.MotifType
import dev.motif.kernels.shaped
import kotlin.math.exp
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Job
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.asStateFlow
import kotlinx.coroutines.flow.update
import kotlinx.coroutines.launch

/** A row of the data set, with its features as they were typed. */
data class Sample(val x1: String, val x2: String, val label: Boolean)

/** Null unless the text is a finite number. Some keyboards have only a decimal comma. */
fun String.toFeature() = trim().replace(',', '.').toFloatOrNull()?.takeIf { it.isFinite() }

data class LogisticState(
    val samples: List<Sample> = listOf(
        Sample("0", "0", false),
        Sample("1", "0", false),
        Sample("1", "0", false),
        Sample("1", "1", true),
        Sample("1", "1", true),
    ),
    val iterations: Int = 100,
    val rate: Float = 0.1f,
    val weights: List<Float> = START, // w1, w2 and b
    val losses: List<Float> = emptyList(),
    val done: Int = 0,
    val training: Boolean = false,
    val probeX1: Float = 1f,
    val probeX2: Float = 1f,
    val problem: String? = null,
) {
    val probability get() = 1 / (1 + exp(-(weights[0] * probeX1 + weights[1] * probeX2 + weights[2])))
}

private val START = listOf(0.001f, 0.001f, 0f)
private const val UPDATES = 50

class LogisticModel(private val engine: MotifEngine, private val scope: CoroutineScope) {
    private val current = MutableStateFlow(LogisticState())
    private var job: Job? = null
    val state = current.asStateFlow()

    fun setSample(index: Int, sample: Sample) = editSamples { set(index, sample) }
    fun addSample() = editSamples { add(Sample("0", "0", false)) }
    fun removeSample(index: Int) = editSamples { removeAt(index) }
    fun setIterations(count: Int) = current.update { it.copy(iterations = count) }
    fun setRate(rate: Float) = current.update { it.copy(rate = rate) }
    fun setProbe(x1: Float, x2: Float) = current.update { it.copy(probeX1 = x1, probeX2 = x2) }

    private fun editSamples(edit: MutableList<Sample>.() -> Unit) =
        current.update { it.copy(samples = it.samples.toMutableList().apply(edit), problem = null) }

    /** Starts again from the first weights. */
    fun train(): Job {
        val earlier = job
        return scope.launch {
            earlier?.cancelAndJoin()
            val setup = current.value
            val problem = problemWith(setup.samples) ?: try {
                current.update { it.copy(training = true, losses = emptyList(), done = 0, problem = null) }
                descend(setup)
                null
            } catch (failure: MotifException) {
                failure.message
            }
            current.update { it.copy(training = false, problem = problem) }
        }.also { job = it }
    }

    private fun problemWith(samples: List<Sample>): String? {
        val bad = samples.indexOfFirst { it.x1.toFeature() == null || it.x2.toFeature() == null }
        return when {
            samples.isEmpty() -> "Add a row to train on."
            bad >= 0 -> "Row ${bad + 1} needs a number for x1 and for x2."
            else -> null
        }
    }

    // One step is recorded as a graph. The weights stay on the device, and are read only to show them.
    private suspend fun descend(setup: LogisticState) {
        val rows = setup.samples
        val features = rows.map { it.x1.toFeature()!! } + rows.map { it.x2.toFeature()!! } + rows.map { 1f }
        val owned = mutableListOf<AutoCloseable>()
        suspend fun <T : AutoCloseable> own(make: () -> T) = engine.await { make().also(owned::add) }
        try {
            val x = own { engine.tensor(features.toFloatArray(), 3, rows.size) }
            val y = own { engine.tensor(FloatArray(rows.size) { if (rows[it].label) 1f else 0f }) }
            val weights = own { engine.tensor(START.toFloatArray()) }
            val errors = own { engine.zeros(MotifType.FLOAT, rows.size) }
            val step = own {
                engine.record {
                    predict(x, y, weights, errors)
                    descend(x, errors, weights, setup.rate)
                }
            }
            val losses = FloatArray(rows.size)
            for (update in 1..UPDATES) {
                val done = setup.iterations * update / UPDATES
                val learned = engine.await {
                    step.run(times = done - setup.iterations * (update - 1) / UPDATES)
                    log_loss(x, y, weights, losses.shaped())
                    weights.read().toList()
                }
                current.update { it.copy(weights = learned, losses = it.losses + losses.average().toFloat(), done = done) }
            }
        } finally {
            owned.forEach { it.close() }
        }
    }
}
