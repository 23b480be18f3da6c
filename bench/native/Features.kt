// Times an Android module's features on squares of floats, as bench/foreign.py asks:
//
//     FeaturesKt DEVICE SIDE SECONDS
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.nio.FloatBuffer
import kotlin.system.measureNanoTime
import kotlinx.coroutines.runBlocking
import motif.kernels.*

private fun numbers(result: Any?): List<Number> = when (result) {
    is MotifTensor<*> -> numbers(result.read())
    is FloatBuffer -> numbers(FloatArray(result.limit()) { result[it] })
    is FloatArray -> result.asList()
    is IntArray -> result.asList()
    is ByteArray -> result.map { it.toInt() and 255 }
    else -> listOf(result as Number)
}

private class Timer(val engine: MotifEngine, val seconds: Double) {
    var made: AutoCloseable? = null

    /** A new tensor, which replaces the one before. */
    fun <T : AutoCloseable> new(tensor: T) = tensor.also { made?.close(); made = it }

    fun batch(calls: Int, feature: () -> Any) =
        measureNanoTime { repeat(calls) { feature() }; engine.synchronize() } / 1e9 / calls

    fun best(feature: () -> Any): Double {
        batch(1, feature)
        val deadline = System.nanoTime() + (seconds * 1e9).toLong()
        var best = batch(1, feature)
        while (System.nanoTime() < deadline) best = minOf(best, batch(maxOf(1, (2e-3 / best).toInt()), feature))
        return best
    }

    fun measure(name: String, feature: () -> Any) {
        val digest = numbers(feature()).withIndex().sumOf { (i, item) -> item.toDouble() * (1 + i % 7) }
        println("$name\t${best(feature)}\t$digest")
    }
}

fun main(words: Array<String>) {
    val backend = MotifBackend.valueOf(words[0].substringBefore(':').uppercase())
    val side = words[1].toInt()
    val n = side * side
    val engine = MotifEngine(backend)
    val (a, b, c) = listOf(7919, 31, 0).map { step -> FloatArray(n) { it.toLong() * step % 1009 / 1024f } }
    val (x, y, out) = listOf(a, b, c).map { engine.tensor(it) }
    val (p, q, r) = listOf(a, b, c).map {
        ByteBuffer.allocateDirect(4 * n).order(ByteOrder.nativeOrder()).asFloatBuffer().put(it).rewind()
    }
    val mask = engine.tensor(BooleanArray(n) { a[it] > 0.5f })
    val colours = IntArray(n) { (a[it] * 1024).toInt() * 0x10203 }
    val picture = engine.rgba(colours, side, side)
    val graph = engine.record { repeat(10) { vecadd(x, y, out, n) } }
    val kernels = engine.kernels

    with(Timer(engine, words[2].toDouble())) {
        val features = mapOf<String, () -> Any>(
            "launch" to { out.also { kernels.vecadd(x, y, it, n) } },
            "launch on host memory" to { c.also { kernels.vecadd(a, b, it, n) } },
            "launch on direct buffers" to { r.also { kernels.vecadd(p, q, it, n) } },
            "launch and wait" to { out.also { runBlocking { engine.await { vecadd(x, y, it, n) } } } },
            "graph of ten" to { out.also { graph.run() } },
            "graph of ten, changed" to { out.also { graph["n"] = n; graph.run() } },
            "create from host memory" to { new(engine.tensor(a)) },
            "copy in" to { out.also { it.write(a) } },
            "copy out" to { c.also { x.copyTo(it.shaped()) } },
            "copy" to { out.also(x::copyTo) },
            "sum" to { x.sum() },
            "scan" to { new(x.cumsum()) },
            "sort" to { new(x.sorted()) },
            "argsort" to { new(x.argsort()) },
            "select" to { new(x.select(mask)) },
            "histogram" to { new(x.histogram(16, 0f, 1f)) },
            "bitmap in" to { new(engine.rgba(colours, side, side)) },
            "bitmap out" to { picture.toArgb() },
        )
        features.values.forEach(::best) // for the JVM's own compiler
        for ((name, feature) in features) {
            out.clear()
            c.fill(0f)
            measure(name, feature)
        }
        if (side <= 8) measure("start from an archive") {
            out.clear()
            out.also { MotifEngine(backend).use { it.kernels.vecadd(x, y, out, n) } }
        }
    }
}
