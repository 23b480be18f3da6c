package dev.motif.showcase

import dev.motif.kernels.MotifBackend
import dev.motif.kernels.MotifEngine
import java.util.Locale
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.asStateFlow
import kotlinx.coroutines.launch

/** The three tabs' view models, and the engines that they share. */
class Models(scope: CoroutineScope) : AutoCloseable {
    private val best = MotifEngine()
    private val cpu = MotifEngine(MotifBackend.CPU)
    private val description = MutableStateFlow("Opening the device…")

    val device = description.asStateFlow()
    val logistic = LogisticModel(best, scope)
    val editor = EditorModel(best, scope)
    val race = RaceModel(cpu, best, scope)

    init {
        scope.launch {
            description.value = best.await { if (best.backend == MotifBackend.VULKAN) "Vulkan on ${best.deviceName}" else best.deviceName }
        }
    }

    override fun close() {
        best.close()
        cpu.close()
    }
}

fun Number.fixed(digits: Int) = "%.${digits}f".format(Locale.ROOT, toDouble())

inline fun milliseconds(block: () -> Unit) = kotlin.system.measureNanoTime(block) / 1e6
