// The f32 polynomials and split constants, written by tools/fit_maths.py.
#define EXP_POLYNOMIAL(x) polynomial(x, 0x1.fffffep-2, 0x1.5554a8p-3, 0x1.55571ep-5, \
    0x1.122de2p-7, 0x1.6b7092p-10)
#define LOG_POLYNOMIAL(x) polynomial(x, -0x1.fffff8p-2, 0x1.555558p-2, -0x1.000434p-2, \
    0x1.99a01ep-3, -0x1.542234p-3, 0x1.22b784p-3, -0x1.0fa6b2p-3, 0x1.06c004p-3, -0x1.326758p-4)
#define FROM_SRGB_POLYNOMIAL(x) polynomial(x, 0x1.8bfdbp-1, 0x1.1d67a8p-1, -0x1.33e20ep-2, \
    0x1.26dd68p-2, -0x1.8663bap-2, 0x1.06de16p-1, 0x1.a59baep-2, -0x1.5071a8p-1, -0x1.9483eep3, \
    0x1.22a622p4, 0x1.c80df2p5, -0x1.42de4ap6, -0x1.1122f4p7, 0x1.9180aep7)
#define TO_SRGB_POLYNOMIAL(x) polynomial(x, 0x1.0d0682p8, 0x1.c03f4ap6, -0x1.02503ap5, \
    0x1.e92e5p3, -0x1.98d59p2, 0x1.689faep0)
#define WIDE_LOG_POLYNOMIAL(x) polynomial(x, 0x1.999a02p-3, 0x1.2451d4p-3, 0x1.dfbd18p-4)
#define SIN_POLYNOMIAL(x) polynomial(x, -0x1.55554cp-3, 0x1.110ed4p-7, -0x1.9f6f2p-13, \
    0x1.5da7f2p-19)
#define TAN_POLYNOMIAL(x) polynomial(x, 0x1.555562p-2, 0x1.110d22p-3, 0x1.baeedp-5, \
    0x1.5bea3ep-6, 0x1.6724c4p-7, -0x1.2baeccp-14, 0x1.241f2cp-8)
#define ASIN_POLYNOMIAL(x) polynomial(x, 0x1.5555c8p-3, 0x1.330246p-4, 0x1.747212p-5, \
    0x1.8caecep-6, 0x1.58f46p-5)
#define ATAN_POLYNOMIAL(x) polynomial(x, -0x1.5554cap-2, 0x1.99759cp-3, -0x1.22ef6ap-3, \
    0x1.b40856p-4, -0x1.338896p-4, 0x1.5dbd24p-5, -0x1.06f59p-6, 0x1.747062p-9)
#define SINH_POLYNOMIAL(x) polynomial(x, 0x1.555598p-3, 0x1.10f768p-7, 0x1.ab3fdp-13)
#define CBRT_POLYNOMIAL(x) polynomial(x, 0x1.7bd916p0, -0x1.730a32p-1, 0x1.398ec4p-2, \
    -0x1.3e105p-4, 0x1.72b87p-7, -0x1.c94ea2p-11, 0x1.cdd866p-16)
#define ERF_POLYNOMIAL(x) polynomial(x, 0x1.06eba8p-3, -0x1.81274p-2, 0x1.ce2d5p-4, \
    -0x1.b7fe8ep-6, 0x1.542deep-8, -0x1.a5099ep-11, 0x1.4c2f4cp-14)
#define ERF_TAIL_POLYNOMIAL(x) polynomial(x, -0x1.b13706p1, -0x1.c12068p1, -0x1.c90b5p-1, \
    -0x1.a77ff6p-6, 0x1.92ff22p-8, -0x1.2ea74cp-10)
#define ERFC_POLYNOMIAL(x) polynomial(x, 0x1.03148cp-2, -0x1.15c084p-3, -0x1.85a25p-5, \
    0x1.098344p-3, -0x1.e884d4p-4, 0x1.17cec2p-4, -0x1.8611a8p-6, 0x1.475c26p-9, 0x1.046e1ap-9, \
    -0x1.63503ap-11, -0x1.a19746p-13)
#define GAMMA_POLYNOMIAL(x) polynomial(x, 0x1.4a34ccp-2, -0x1.13dffep-4, 0x1.51347cp-6, \
    -0x1.e40deap-8, 0x1.79938cp-9, -0x1.36ff1cp-10, 0x1.2902acp-11, -0x1.093464p-12)
#define STIRLING_POLYNOMIAL(x) polynomial(x, 0x1.555552p-4, -0x1.6b2554p-9)
// Each of these is the sum of its parts. A short part's small multiples are exact.
#define LN2_1 0x1.62ep-1
#define LN2_2 0x1.0bfbe8p-15
#define LOG10_2_1 0x1.344p-2
#define LOG10_2_2 0x1.3509f8p-18
#define SHORT_HALF_PI_1 0x1.922p0
#define SHORT_HALF_PI_2 -0x1.2aep-18
#define SHORT_HALF_PI_3 -0x1.deap-31
#define SHORT_HALF_PI_4 0x1.184p-44
#define SHORT_HALF_PI_5 0x1.a62634p-58
#define HALF_PI_1 0x1.921fb6p0
#define HALF_PI_2 -0x1.777a5cp-25
#define HALF_PI_3 -0x1.ee59dap-50
#define LOG2_E_1 0x1.715476p0
#define LOG2_E_2 0x1.4ae0cp-26
#define LOG10_E_1 0x1.bcb7b2p-2
#define LOG10_E_2 -0x1.5b235ep-27
#define THIRD_1 0x1.555556p-2
#define THIRD_2 -0x1.555556p-27
#define DIGAMMA_2_1 0x1.b0ee6p-2
#define DIGAMMA_2_2 0x1.c824f4p-28
#define LOG_ROOT_TAU_1 0x1.d67f1cp-1
#define LOG_ROOT_TAU_2 0x1.0c97d6p-26
// From the word before the binary point on.
#define TWO_OVER_PI_WORDS 0x0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, \
    0x3c439041, 0xfe5163ab
