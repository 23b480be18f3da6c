# The native library finds these by name when it loads, and needs all of them.
-keep class motif.module.MotifNative {
    native <methods>;
    public static void fail(int, byte[], int, int);
}
