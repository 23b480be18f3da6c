pluginManagement.repositories {
    google()
    mavenCentral()
}

dependencyResolutionManagement.repositories {
    google()
    mavenCentral()
}

rootProject.name = "MotifShowcase"
include(":app", ":kernels") // build_kernels.py writes the second
