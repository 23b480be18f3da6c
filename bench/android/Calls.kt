// Prints the least time in seconds of a call to vecadd, on tensors and then on arrays, as calls.c does.
import motif.kernels.*

private const val CALLS = 20_000

private fun best(call: () -> Unit) = (1..60).minOf {
    kotlin.system.measureNanoTime { repeat(CALLS) { call() } } / 1e9 / CALLS
}

fun main() {
    val engine = MotifEngine(MotifBackend.CPU)
    val (a, b, out) = List(3) { FloatArray(64) { it.toFloat() } }
    val (x, y, z) = listOf(a, b, out).map { engine.tensor(it) }
    println(best { engine.kernels.vecadd(x, y, z, 64) })
    println(best { engine.kernels.vecadd(a, b, out, 64) })
    check(out[63] == 126f && z.read()[63] == 126f)
}
