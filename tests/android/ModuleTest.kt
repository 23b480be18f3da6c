// The module of kernels.py, kernels.cl and two specs, as an app would use it. The property "backend"
// says which one the default engine must choose.
import java.nio.ByteBuffer
import java.nio.ByteOrder
import kotlin.concurrent.thread
import kotlin.random.Random
import kotlin.test.*
import kotlinx.coroutines.runBlocking
import org.junit.Test
import org.my_example.`in`.fx.*
import org.my_example.`in`.fx.MotifException.Kind

private val engine = MotifEngine.default

private fun counting(size: Int, step: Float = 1f) = FloatArray(size) { it * step }

private fun direct(bytes: Int) = ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder())

private fun refused(kind: Kind, words: String, block: () -> Unit) {
    val failure = assertFailsWith<MotifException>(block = block)
    assertEquals(kind, failure.kind, failure.message)
    assertContains(failure.message!!, words)
}

class ModuleTest {
    @Test fun theEngineSaysWhatItUses() {
        assertEquals(System.getProperty("backend"), engine.backend.name, engine.fallbackReason)
        assertEquals(engine.backend == MotifBackend.CPU, engine.fallbackReason != null)
        assertContains(engine.deviceName, System.getProperty("device"))
        if (engine.backend == MotifBackend.CPU) {
            refused(Kind.DEVICE, "no device 'vulkan'") { MotifEngine(MotifBackend.VULKAN).synchronize() }
        }
    }

    @Test fun arraysOfDifferentLengths() {
        val out = FloatArray(1003) { -1f }
        MotifJni.vecadd(counting(1001), counting(2000, 10f), out, 1001)
        assertContentEquals(FloatArray(1003) { if (it < 1001) 11f * it else -1f }, out)
    }

    @Test fun oneArrayAsInputAndOutput() {
        val both = counting(100)
        MotifJni.vecadd(both, both, both, 100)
        assertContentEquals(counting(100, 2f), both)
    }

    @Test fun directBuffersRunFromTheirPosition() {
        val input = direct(40).asFloatBuffer().put(counting(10)).position(6).asReadOnlyBuffer()
        val out = direct(20).asFloatBuffer().position(1)
        MotifJni.vecadd(input, input, out, 4)
        assertEquals(listOf(0f, 12f, 14f, 16f, 18f), List(5) { out.get(it) })
        refused(Kind.VALUE, "read-only") { MotifJni.vecadd(input, input, input, 4) }
        refused(Kind.VALUE, "direct") { java.nio.FloatBuffer.allocate(4).shaped() }
        refused(Kind.VALUE, "nativeOrder") { ByteBuffer.allocateDirect(4).asFloatBuffer().shaped() }
    }

    @Test fun scalarsOfEveryKind() {
        val out = FloatArray(4)
        MotifJni.mixed(out, 4, 0.5f, 1000u, 200u, 1.5f, intArrayOf(2, -4, 6))
        assertContentEquals(floatArrayOf(1202.75f, 1199.75f, 1204.75f, 1202.75f), out)
        MotifJni.mixed(out, 1, 0f, 3_000_000_000u, 0u, 0f, intArrayOf(0), negate = true, bias = 0f)
        assertEquals(-3e9f, out[0])
        val words = intArrayOf(-2, 6)
        MotifJni.halve(words)
        assertContentEquals(intArrayOf(Int.MAX_VALUE, 3), words)
        engine.tensor(words).use { MotifJni.halve(it); assertEquals(Int.MAX_VALUE / 2, it.read()[0]) }
    }

    @Test fun keywordsAsNames() {
        val out = FloatArray(3)
        MotifJni.`fun`(`val` = out, `object` = 2f, `when` = 1, grid_ = 2, Float_ = 0.5f, 3, größe = 4, MotifGrid(2))
        assertContentEquals(floatArrayOf(20.5f, 20.5f, 0f), out)
    }

    @Test fun specs() {
        val x = floatArrayOf(1f, 2f, 3f)
        MotifJni.gain(x, by = 2f)
        MotifJni.total(x)
        assertContentEquals(floatArrayOf(12f, 4f, 6f), x)
    }

    @Test fun structsAndVectors() {
        val pairs = direct(16).putInt(0, 3).putInt(8, -1)
        val settings = MotifJni.Settings(-7, Tag_ = 1, listOf(0f, 0f, 2f), listOf(0, 100))
        MotifJni.weigh(pairs, settings, listOf(0f, 0.5f))
        assertEquals(listOf(99.5f, 91.5f), listOf(pairs.getFloat(4), pairs.getFloat(12)))
        engine.tensor(pairs.shaped()).use {
            MotifJni.weigh(it, settings, listOf(0f, 1f))
            it.copyTo(pairs.shaped())
        }
        assertEquals(100f, pairs.getFloat(4))
        refused(Kind.VALUE, "'shift' needs 2 parts") { MotifJni.weigh(pairs, settings, listOf(1f)) }
        val untyped = generateSequence(0, Int::inc).map(MotifEngine.default::kernel).first { it.name == "weigh" }
        refused(Kind.VALUE, "does not fit i8") { untyped(pairs, listOf(300, 0, settings.axis, settings.counts), listOf(0, 0)) }
        refused(Kind.VALUE, "9 bytes") { MotifJni.weigh(ByteArray(9), settings, listOf(0f, 0f)) }
    }

    @Test fun matricesOnTensorsAndArraysAtOnce() {
        for ((m, k, n) in listOf(listOf(64, 32, 128), listOf(37, 19, 53))) {
            val a = FloatArray(m * k) { it % 7 - 3f }
            val b = FloatArray(k * n) { it % 5 - 2f }
            val c = engine.zeros(MotifType.FLOAT, m, n).use { c ->
                engine.tensor(a, m, k).use { MotifJni.matmul(it, b.shaped(k, n), c) }
                c.read()
            }
            val expected = FloatArray(m * n) { at -> (0 until k).fold(0f) { sum, i -> sum + a[at / n * k + i] * b[i * n + at % n] } }
            assertContentEquals(expected, c)
        }
    }

    @Test fun viewsShareMemory() = engine.tensor(counting(6)).use { flat ->
        flat.reshape(3, 2).use { grid -> grid.slice(1, 2).use { it.write(floatArrayOf(8f, 9f)) } }
        assertContentEquals(floatArrayOf(0f, 1f, 8f, 9f, 4f, 5f), flat.read())
        refused(Kind.VALUE, "shape") { flat.reshape(4, 2) }
        refused(Kind.VALUE, "outside") { flat.slice(5, 7) }
        assertFailsWith<MotifException> { flat.write(FloatArray(5)) }
        assertEquals(0, engine.tensor(FloatArray(0)).use { it.read().size })
    }

    @Test fun pictures() = engine.rgba(IntArray(15) { 0x80102030.toInt() + (it shl 16) }, 5, 3).use { picture ->
        assertEquals(listOf<Byte>(0x10, 0x20, 0x30, -128), picture.read().take(4))
        MotifJni.keep_red(picture, MotifGrid(5, 3))
        assertContentEquals(IntArray(15) { 0x80100000.toInt() + (it shl 16) }, picture.toArgb())
        engine.zeros(MotifType.BYTE, 3, 5, 4).use { swapped ->
            MotifJni.swap_red_and_blue(picture, swapped, MotifGrid(5, 3))
            assertContentEquals(IntArray(15) { 0x80000010.toInt() + it }, swapped.toArgb())
        }
    }

    @Test fun graphsReplayAndChange() {
        val total = engine.zeros(MotifType.FLOAT, 4)
        val graph = engine.tensor(counting(4)).use { step -> engine.record { vecadd(total, step, total, 4) } }
        assertContentEquals(FloatArray(4), total.read())
        graph.run(times = 10)
        graph["n"] = 2
        engine.tensor(FloatArray(4) { 100f }).use { graph["b"] = it }
        graph.run()
        assertContentEquals(floatArrayOf(100f, 110f, 20f, 30f), total.read())
        refused(Kind.VALUE, "'m'") { graph["m"] = 1 }
        assertFailsWith<MotifException> { engine.record { total.read() } }
        graph.close()
        refused(Kind.VALUE, "graph is closed") { graph.run() }
        total.close()
    }

    @Test fun awaitLeavesTheCallingThread() = runBlocking {
        val out = FloatArray(8)
        val worker = engine.await { vecadd(counting(8), counting(8), out, 8); Thread.currentThread() }
        assertNotSame(Thread.currentThread(), worker)
        assertContentEquals(counting(8, 2f), out)
    }

    @Test fun primitives() {
        for (size in listOf(1, 5003)) {
            val ints = Random(size).let { random -> IntArray(size) { random.nextInt(-1000, 1000) } }
            val floats = FloatArray(size) { ints[it].toFloat() }
            val mask = BooleanArray(size) { ints[it] % 3 == 0 }
            engine.tensor(ints).use { x ->
                assertEquals(ints.sum().toLong(), x.sum())
                assertEquals(listOf(ints.min(), ints.max()), listOf(x.min(), x.max()))
                assertEquals(listOf(ints.indexOf(ints.min()), ints.indexOf(ints.max())), listOf(x.argmin(), x.argmax()))
                assertEquals(ints.runningReduce(Int::plus), x.cumsum().use { it.read().toList() })
                assertEquals(ints.sorted(), x.sorted().use { it.read().toList() })
                assertEquals(ints.indices.sortedBy(ints::get), x.argsort().use { it.read().toList() })
                assertEquals(ints.filter { it % 3 == 0 }, x.select(mask.shaped()).use { it.read().toList() })
            }
            engine.tensor(floats).use { x ->
                assertEquals(listOf(floats.sum(), floats.min(), floats.max()), listOf(x.sum(), x.min(), x.max()))
                assertEquals(listOf(ints.indexOf(ints.min()), ints.indexOf(ints.max())), listOf(x.argmin(), x.argmax()))
                assertEquals(floats.runningReduce(Float::plus), x.cumsum().use { it.read().toList() })
                assertEquals(floats.sorted(), x.sorted().use { it.read().toList() })
                assertEquals(ints.indices.sortedBy(ints::get), x.argsort().use { it.read().toList() })
                assertEquals(floats.filter { it % 3 == 0f }, x.select(mask.shaped()).use { it.read().toList() })
                val counts = List(4) { bin -> ints.count { (it + 1000) / 500 == bin } }
                assertEquals(counts, x.histogram(4, -1000f, 1000f).use { it.read().toList() })
            }
        }
        assertEquals(2L * Int.MAX_VALUE, engine.tensor(IntArray(2) { Int.MAX_VALUE }).use { it.sum() })
        engine.tensor(FloatArray(0)).use { none ->
            assertEquals(0f, none.sum())
            assertEquals(0, none.sorted().use { it.size } + none.cumsum().use { it.size })
            assertContentEquals(IntArray(2), none.histogram(2, 0f, 1f).use { it.read() })
            refused(Kind.VALUE, "at least one") { none.max() }
        }
    }

    @Test fun mistakesThrow() {
        val eight = counting(8)
        refused(Kind.INDEX, "kernels.py") { MotifJni.vecadd(eight, eight, FloatArray(3), 8) }
        refused(Kind.VALUE, "needs 9 elements") { eight.shaped(3, 3) }
        refused(Kind.TYPE, "2 axes") { MotifJni.matmul(eight.shaped(), eight.shaped(), eight.shaped()) }
        refused(Kind.VALUE, "shape") { engine.zeros(MotifType.FLOAT, 1 shl 20, 1 shl 20) }
        refused(Kind.VALUE, "negative") { MotifGrid(-1) }
        refused(Kind.COMPILE, "motif.compiler") { engine.compile("") }
        val closed = engine.tensor(eight).apply { close(); close() }
        refused(Kind.VALUE, "tensor is closed") { closed.read() }
        refused(Kind.VALUE, "tensor is closed") { MotifJni.vecadd(eight.shaped(), closed, eight.shaped(), 8) }
        val other = MotifEngine().apply { use { it.kernels.vecadd(eight, eight, eight, 8) } }
        refused(Kind.VALUE, "engine is closed") { other.kernels.vecadd(eight, eight, eight, 8) }
        assertContentEquals(counting(8, 2f), eight)
    }

    @Test fun closingWhileAnotherThreadLaunches() = repeat(20) {
        val tensor = engine.tensor(counting(4096))
        var failure: Throwable? = null
        val user = thread { failure = runCatching { while (true) MotifJni.vecadd(tensor, tensor, tensor, 4096) }.exceptionOrNull() }
        Thread.sleep(1)
        tensor.close()
        user.join()
        assertEquals("the tensor is closed", failure?.message)
        engine.synchronize()
    }
}

// An app's start. It prints why Vulkan was passed over.
class StartTest {
    @Test fun start() = MotifEngine(cacheDirectory = java.io.File(System.getProperty("cache"))).use { engine ->
        val (ones, sum) = List(2) { IntArray(4) { 1 } }
        engine.kernels.five(ones, ones, ones, ones, sum)
        assertContentEquals(IntArray(4) { 4 }, sum)
        assertEquals(System.getProperty("backend"), engine.backend.name)
        println(engine.fallbackReason)
    }
}

class LeakTest {
    private fun residentKilobytes() =
        java.io.File("/proc/self/status").readLines().first { it.startsWith("RssAnon") }.filter(Char::isDigit).toLong()

    // Most calls are on tensors, since one on arrays waits for the device. The others include failures.
    private fun call(times: Int, x: MotifTensor<FloatArray>) = repeat(times) {
        if (it % 25 != 0) return@repeat MotifJni.vecadd(x, x, x, 8)
        val host = FloatArray(2048)
        engine.tensor(host).use { fresh -> MotifJni.vecadd(host.shaped(), fresh, host.shaped(), 8) }
        assertFailsWith<MotifException> { MotifJni.matmul(host.shaped(), x, x) }
    }

    @Test fun aHundredThousandCallsLeakNothing() = engine.zeros(MotifType.FLOAT, 8).use { x ->
        fun growthOver(calls: Int): Long {
            val resident = residentKilobytes()
            call(calls, x)
            engine.synchronize()
            return residentKilobytes() - resident
        }
        growthOver(20_000)
        val device = engine.memoryInUse
        // A leak shows in every round. The driver's and the JVM's own pools grow in steps, and stop.
        assertTrue((1..3).any { growthOver(100_000) < 2000 }, "the process grew by 2 MB in every round")
        assertEquals(device, engine.memoryInUse)
    }

    @Test fun aForgottenTensorIsFreed() {
        val before = engine.memoryInUse
        repeat(8) { engine.zeros(MotifType.BYTE, 1 shl 20) }
        repeat(100) {
            System.gc()
            Thread.sleep(10)
            engine.zeros(MotifType.BYTE, 1).close()
            engine.synchronize()
            if (engine.memoryInUse <= before) return
        }
        fail("${engine.memoryInUse - before} bytes are still held")
    }
}
