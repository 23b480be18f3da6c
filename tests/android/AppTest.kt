// The example app against the real library: its view models, and its screens on Compose for desktop.
// The property "weights" has what examples/logistic.py learns, and "pictures" a folder for screenshots.
import androidx.compose.ui.graphics.asSkiaBitmap
import androidx.compose.ui.semantics.SemanticsActions
import androidx.compose.ui.test.*
import dev.motif.kernels.*
import dev.motif.showcase.*
import java.io.File
import kotlin.test.*
import kotlinx.coroutines.*
import org.junit.Test

private val onVulkan = System.getProperty("backend") == "VULKAN"
private val learned = System.getProperty("weights").split(',').map(String::toFloat)

private fun assertClose(expected: List<Number>, actual: List<Number>) {
    assertEquals(expected.size, actual.size)
    expected.zip(actual) { a, b -> assertEquals(a.toDouble(), b.toDouble(), 1e-5, "$actual") }
}

private fun withModels(block: suspend Models.() -> Unit) = runBlocking {
    coroutineScope { Models(this).also { it.block() } }.close()
}

class ModelTest {
    @Test fun logisticLearnsWhatThePythonExampleDoes() = withModels {
        logistic.train() // and is started again at once
        logistic.train().join()
        val state = logistic.state.value
        assertClose(learned, state.weights)
        assertEquals(state.losses.sortedDescending(), state.losses)
        val loss = state.samples.map {
            val p = state.copy(probeX1 = it.x1.toFloat(), probeX2 = it.x2.toFloat()).probability
            -kotlin.math.ln(if (it.label) p else 1 - p)
        }
        assertClose(listOf(loss.average(), 100), listOf(state.losses.last(), state.done))
    }

    @Test fun logisticFollowsItsData() = withModels {
        logistic.setSample(1, Sample("one", "0", true))
        logistic.train().join()
        assertContains(logistic.state.value.problem!!, "Row 2")
        repeat(5) { logistic.removeSample(0) }
        logistic.train().join()
        assertContains(logistic.state.value.problem!!, "Add a row")
        logistic.addSample()
        logistic.setSample(0, Sample(" -2,0", "0", true))
        logistic.setIterations(1)
        logistic.setRate(1f)
        logistic.train().join()
        assertClose(listOf(0.001 - 2 * 0.5005, 0.001, 0.5005), logistic.state.value.weights)
    }

    private suspend fun EditorModel.result(change: (String) -> String = { it }): EditorState {
        edit(change(state.value.text))
        run().join()
        return state.value.also { reset() }
    }

    private val languages = listOf(MotifLanguage.PYTHON) + if (onVulkan) listOf(MotifLanguage.GLSL) else emptyList()

    @Test fun everyPresetRuns() = withModels {
        val product = List(16) { at -> (0..3).sumOf { (at / 4 * 4 + it + 1) * ((it * 4 + at % 4) % 3) } }
        for (language in languages) for ((preset, expected) in Preset.entries.zip(listOf(List(8) { 11 * (it + 1) }, learned, product))) {
            editor.choose(preset, language)
            val state = editor.result()
            assertNull(state.problem)
            assertClose(expected, state.outputs.single().values)
        }
        assertEquals(3 * languages.size, editor.state.value.log.size)
    }

    @Test fun theEditedTextIsWhatRuns() = withModels {
        for (language in languages) {
            editor.choose(Preset.VECTOR_ADD, language)
            val state = editor.result { it.replace("a[i] + b[i]", "a[i] * b[i]").replace("\n", "\r\n") }
            assertClose(List(8) { 10 * (it + 1) * (it + 1) }, state.outputs.single().values)
        }
    }

    @Test fun badTextGivesItsLine() = withModels {
        for (language in listOf(MotifLanguage.PYTHON, MotifLanguage.GLSL)) {
            editor.choose(Preset.VECTOR_ADD, language)
            val line = editor.state.value.text.lines().indexOfFirst { "+ b[i]" in it } + 1
            val problem = editor.result { it.replace("+ b[i]", "+ missing[i]") }.problem!!
            assertEquals(line, problem.line)
            assertContains(problem.message, "missing")
            for (junk in listOf("", "\u0000", "😀 (((", "(".repeat(5000))) assertNotNull(editor.result { junk }.problem)
        }
        if (!onVulkan) assertContains(editor.result().problem!!.message, "Vulkan", ignoreCase = true)
        editor.choose(Preset.VECTOR_ADD, MotifLanguage.PYTHON)
        assertContains(editor.result { it.replace("b[i]", "b[i + 100]") }.problem!!.message, "out of bounds")
    }

    @Test fun theRaceChecksEachRunner() = withModels {
        race.setSize(64)
        race.run().join()
        val state = race.state.value
        assertEquals(Runner.entries.take(if (onVulkan) 3 else 2), state.laps.map { it.runner })
        assertTrue(state.laps.all { it.correct && it.error > 0 && it.gflops > 0 }, "$state")
        assertEquals(onVulkan, state.problem == null)
    }
}

@OptIn(ExperimentalTestApi::class)
class ScreenTest {
    private fun SkikoComposeUiTest.await(text: String) =
        waitUntil(120_000) { onAllNodesWithText(text, substring = true).fetchSemanticsNodes().isNotEmpty() }

    private fun SkikoComposeUiTest.photograph(name: String) {
        mainClock.advanceTimeBy(2000)
        waitForIdle()
        val image = org.jetbrains.skia.Image.makeFromBitmap(captureToImage().asSkiaBitmap())
        File(System.getProperty("pictures"), "android-$name.png").writeBytes(image.encodeToData()!!.bytes)
    }

    @Test fun aVisitToEachTab() = runDesktopComposeUiTest(412, 892) {
        val models = Models(CoroutineScope(Dispatchers.Default))
        setContent { App(models) }
        await("Vulkan on")
        onNodeWithText("Train").performClick()
        await("after 100 iterations")
        for (weight in learned) onNodeWithText(weight.fixed(4)).assertIsDisplayed()
        onNodeWithContentDescription("x2").performSemanticsAction(SemanticsActions.SetProgress) { it(1.5f) }
        await("${(100 / (1 + kotlin.math.exp(-learned[0] - 1.5 * learned[1] - learned[2]))).fixed(1)}%")
        photograph("logistic")
        onNodeWithContentDescription("x1 of row 1").performTextReplacement("x")
        onNodeWithText("Train").performClick()
        await("Row 1 needs a number")

        onNodeWithText("Edit").performClick()
        onNodeWithText("Run").performClick()
        await("11  22  33")
        onNodeWithText("GLSL").performClick()
        val shader = models.editor.state.value.text
        onNodeWithContentDescription("Source").performTextReplacement(shader.replace("+ b[i]", "+ c[i]"))
        onNodeWithText("Run").performClick()
        await("Error on line 11")
        photograph("error")
        onNodeWithText("Python").performClick()
        onNodeWithText("Matmul").performClick()
        onNodeWithText("Run").performClick()
        await("Output: c")
        photograph("editor")

        onNodeWithText("Race").performClick()
        onNodeWithText("Multiply 256 × 256 matrices").performClick()
        waitUntil(120_000) { models.race.state.value.let { it.laps.size == 3 && !it.running } }
        await("Speed-up")
        onAllNodesWithText("Correct").assertCountEquals(3)
        photograph("race")
        models.close()
    }
}
