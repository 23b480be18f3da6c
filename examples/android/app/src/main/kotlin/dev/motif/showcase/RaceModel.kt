package dev.motif.showcase

import dev.motif.kernels.MotifBackend
import dev.motif.kernels.MotifEngine
import dev.motif.kernels.MotifException
import dev.motif.kernels.MotifType
import kotlin.math.abs
import kotlin.random.Random
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.asStateFlow
import kotlinx.coroutines.flow.update
import kotlinx.coroutines.launch
import kotlinx.coroutines.withContext

enum class Runner(val title: String) { KOTLIN("Kotlin loop"), CPU("Motif on the CPU"), GPU("Motif on the GPU") }

/** [error] is the largest difference from a product in Doubles, relative to its largest element. */
data class Lap(val runner: Runner, val size: Int, val milliseconds: Double, val error: Double) {
    val gflops get() = 2.0 * size * size * size / milliseconds / 1e6
    val correct get() = error < 1e-4
}

data class RaceState(
    val size: Int = 256,
    val running: Boolean = false,
    val laps: List<Lap> = emptyList(),
    val problem: String? = null,
) {
    /** Over the Kotlin loop. */
    fun speedUp(lap: Lap) = laps.first().milliseconds / lap.milliseconds
}

val RACE_SIZES = listOf(64, 128, 256, 512, 1024)

class RaceModel(private val cpu: MotifEngine, private val best: MotifEngine, private val scope: CoroutineScope) {
    private val current = MutableStateFlow(RaceState())
    val state = current.asStateFlow()

    fun setSize(size: Int) = current.update { if (it.running) it else RaceState(size) }

    fun run() = scope.launch {
        val size = current.value.size
        current.value = RaceState(size, running = true)
        val problem = try {
            withContext(Dispatchers.Default) { race(Product(size)) }
        } catch (failure: MotifException) {
            failure.message
        }
        current.update { it.copy(running = false, problem = problem) }
    }

    // Gives the reason if the GPU took no part.
    private fun race(product: Product): String? {
        fun finish(lap: Lap) = current.update { it.copy(laps = it.laps + lap) }
        finish(product.inKotlin())
        finish(product.on(cpu, Runner.CPU))
        if (best.backend != MotifBackend.VULKAN) return "There is no GPU to race: ${best.fallbackReason}"
        finish(product.on(best, Runner.GPU))
        return null
    }
}

private class Product(private val n: Int) {
    private val random = Random(1)
    private val a = FloatArray(n * n) { random.nextFloat() * 2 - 1 }
    private val b = FloatArray(n * n) { random.nextFloat() * 2 - 1 }
    private val exact = DoubleArray(n * n).also { c ->
        for (row in 0 until n) for (k in 0 until n) for (col in 0 until n) {
            c[row * n + col] += a[row * n + k].toDouble() * b[k * n + col]
        }
    }

    /** The same loop as the kernel's. */
    fun inKotlin(): Lap {
        val c = FloatArray(n * n)
        return lap(Runner.KOTLIN, { c }) {
            for (row in 0 until n) for (col in 0 until n) {
                var total = 0f
                for (k in 0 until n) total += a[row * n + k] * b[k * n + col]
                c[row * n + col] = total
            }
        }
    }

    /** From the call until the result is complete. The matrices are on the device already. */
    fun on(engine: MotifEngine, runner: Runner): Lap =
        engine.tensor(a, n, n).use { left ->
            engine.tensor(b, n, n).use { right ->
                engine.zeros(MotifType.FLOAT, n, n).use { c ->
                    lap(runner, c::read) {
                        engine.kernels.matmul(left, right, c)
                        engine.synchronize()
                    }
                }
            }
        }

    // The best of up to ten runs, or of two if they are slow: the first also compiles.
    private fun lap(runner: Runner, result: () -> FloatArray, multiply: () -> Unit): Lap {
        val times = mutableListOf<Double>()
        while (times.size < 2 || (times.size < 10 && times.drop(1).sum() < 300)) times += milliseconds(multiply)
        val c = result()
        return Lap(runner, n, times.min(), exact.indices.maxOf { abs(c[it] - exact[it]) } / exact.maxOf { abs(it) })
    }
}
