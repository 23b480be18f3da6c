package dev.motif.showcase

import dev.motif.kernels.MotifGrid
import dev.motif.kernels.MotifLanguage

/** A kernel in both languages, and what to run it on. [inputs] holds numbers and lists of them, by name. */
enum class Preset(
    val title: String,
    val grid: MotifGrid,
    val side: Int, // of the buffers that `inputs` does not give, and of square ones
    val inputs: Map<String, Any>,
    private val python: String,
    private val glsl: String,
) {
    VECTOR_ADD(
        "Vector add", MotifGrid(8), 8,
        mapOf("a" to List(8) { it + 1 }, "b" to List(8) { 10 * (it + 1) }),
        """
        @motif.kernel
        def vecadd(a: Buffer, b: Buffer,
                   sums: Buffer, n: int):
            i = motif.global_id(0)
            if i < n:
                sums[i] = a[i] + b[i]
        """,
        """
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer A { float a[]; };
        layout(binding = 1) readonly buffer B { float b[]; };
        layout(binding = 2) buffer S { float sums[]; };
        layout(push_constant) uniform P { int n; };

        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i < n)
                sums[i] = a[i] + b[i];
        }
        """,
    ),
    LOGISTIC(
        "Logistic", MotifGrid(1), 5,
        mapOf(
            "x" to listOf(0, 0, 1, 0, 1, 0, 1, 1, 1, 1),
            "y" to listOf(0, 0, 0, 1, 1),
            "w" to listOf(0.001, 0.001, 0),
            "steps" to 100,
            "rate" to 0.1,
        ),
        """
        @motif.kernel
        def train(x: Buffer, y: Buffer, w: Buffer,
                  n: int, steps: int, rate: float):
            for step in range(steps):
                g1, g2, gb = 0.0, 0.0, 0.0
                for i in range(n):
                    x1, x2 = x[2 * i], x[2 * i + 1]
                    z = w[0] * x1 + w[1] * x2 + w[2]
                    error = motif.sigmoid(z) - y[i]
                    g1 += error * x1
                    g2 += error * x2
                    gb += error
                w[0] -= rate * g1 / n
                w[1] -= rate * g2 / n
                w[2] -= rate * gb / n
        """,
        """
        layout(local_size_x = 1) in;
        layout(binding = 0) readonly buffer X { float x[]; };
        layout(binding = 1) readonly buffer Y { float y[]; };
        layout(binding = 2) buffer W { float w[]; };
        layout(push_constant) uniform P {
            int n; int steps; float rate;
        };

        void main() {
            vec3 v = vec3(w[0], w[1], w[2]);
            for (int s = 0; s < steps; s++) {
                vec3 g = vec3(0);
                for (int i = 0; i < n; i++) {
                    vec3 f = vec3(x[2*i], x[2*i + 1], 1);
                    g += f * (1 / (1 + exp(-dot(v, f))) - y[i]);
                }
                v -= rate * g / n;
            }
            w[0] = v.x; w[1] = v.y; w[2] = v.z;
        }
        """,
    ),
    MATMUL(
        "Matmul", MotifGrid(4, 4), 4,
        mapOf("a" to List(16) { it + 1 }, "b" to List(16) { it % 3 }, "c" to List(16) { 0 }),
        """
        @motif.kernel
        def matmul(a: Buffer[f32, 2],
                   b: Buffer[f32, 2],
                   c: Buffer[f32, 2]):
            col = motif.global_id(0)
            row = motif.global_id(1)
            total = 0.0
            for k in range(a.shape[1]):
                total += a[row, k] * b[k, col]
            c[row, col] = total
        """,
        """
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) readonly buffer A { float a[]; };
        layout(binding = 1) readonly buffer B { float b[]; };
        layout(binding = 2) buffer C { float c[]; };
        layout(push_constant) uniform P { int n; };

        void main() {
            uint col = gl_GlobalInvocationID.x;
            uint row = gl_GlobalInvocationID.y;
            if (row >= n || col >= n) return;
            float total = 0;
            for (int k = 0; k < n; k++)
                total += a[row * n + k] * b[k * n + col];
            c[row * n + col] = total;
        }
        """,
    );

    fun source(language: MotifLanguage) =
        if (language == MotifLanguage.GLSL) "#version 450\n${glsl.trimIndent()}\n"
        else "import motif\nfrom motif import Buffer, f32\n\n${python.trimIndent()}\n"
}
