// Prints the least time in seconds of a call to vecadd, on tensors and then on arrays, as calls.c does.
import motif.kernels.*

private fun best(engine: MotifEngine, calls: Int, call: () -> Unit) = (1..60).minOf {
    kotlin.system.measureNanoTime {
        repeat(calls) { call() }
        engine.synchronize()
    } / 1e9 / calls
}

fun main(arguments: Array<String>) {
    val engine = MotifEngine(MotifBackend.valueOf(arguments[0].uppercase()))
    val calls = arguments[1].toInt()
    val (a, b, out) = List(3) { FloatArray(64) { it.toFloat() } }
    val (x, y, z) = listOf(a, b, out).map { engine.tensor(it) }
    println(best(engine, calls) { engine.kernels.vecadd(x, y, z, 64) })
    println(best(engine, calls) { engine.kernels.vecadd(a, b, out, 64) })
    check(out[63] == 126f && z.read()[63] == 126f)
}
