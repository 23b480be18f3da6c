// The f64 polynomials and split constants, written by tools/fit_maths.py.
#define EXP_POLYNOMIAL(x) polynomial(x, 0x1.0000000000006p-1, 0x1.555555555553dp-3, \
    0x1.5555555551a78p-5, 0x1.1111111117f6bp-7, 0x1.6c16c180c673ap-10, 0x1.a01a017b9c669p-13, \
    0x1.a019a1f479f11p-16, 0x1.71de76a0ed723p-19, 0x1.28a72b945cd22p-22, 0x1.ae8c31b1c8a92p-26)
#define LOG_POLYNOMIAL(x) polynomial(x, 0x1.5555555555594p-2, 0x1.999999997f741p-3, \
    0x1.249249423b27ep-3, 0x1.c71c51d5f4d3p-4, 0x1.746648427014dp-4, 0x1.39a0df19325afp-4, \
    0x1.2f0d692ee9cd8p-4)
#define WIDE_LOG_POLYNOMIAL(x) polynomial(x, 0x1.9999999999b46p-3, 0x1.2492492455a66p-3, \
    0x1.c71c723013e35p-4, 0x1.745ce910ca9cbp-4, 0x1.3b1f0ea55ec38p-4, 0x1.0f7d00c562fb4p-4, \
    0x1.0e5bdf22d7e8p-4)
#define SIN_POLYNOMIAL(x) polynomial(x, -0x1.5555555555555p-3, 0x1.11111111110c7p-7, \
    -0x1.a01a01a014bcep-13, 0x1.71de3a529194p-19, -0x1.ae6454cc108a4p-26, 0x1.6123ca9ca31f4p-33, \
    -0x1.ae42d204e040dp-41, 0x1.881e483ba248ep-49)
#define TAN_POLYNOMIAL(x) polynomial(x, 0x1.55555555554d6p-2, 0x1.1111111119f8cp-3, \
    0x1.ba1ba1b31b858p-5, 0x1.664f49e69ee4fp-6, 0x1.226e0b8dd4eabp-7, 0x1.d6da280b62d27p-9, \
    0x1.7d4fcca099741p-10, 0x1.385ba551eebbbp-11, 0x1.cdf8e2ccc9ccbp-13, 0x1.275c2797fe558p-13, \
    -0x1.1057e8e3d6c4cp-15, 0x1.8ea0e78c4fc2bp-14, -0x1.91c224cf4a4bap-15, 0x1.6a32c989587a5p-16)
#define ASIN_POLYNOMIAL(x) polynomial(x, 0x1.5555555555399p-3, 0x1.333333336d0c6p-4, \
    0x1.6db6db438bf1dp-5, 0x1.f1c72bdb3836fp-6, 0x1.6e89fd4d337c6p-6, 0x1.1c6b575742861p-6, \
    0x1.c70876a6feda2p-7, 0x1.8e7ce740fc94ep-7, 0x1.ae2946e15bc09p-8, 0x1.3e5cdb40af60fp-6, \
    -0x1.075a90079030dp-6, 0x1.04975b2137fa3p-5)
#define ATAN_POLYNOMIAL(x) polynomial(x, -0x1.555555555541ap-2, 0x1.9999999980c54p-3, \
    -0x1.2492491f00d45p-3, 0x1.c71c707e39cbdp-4, -0x1.745d00489bd71p-4, 0x1.3b129f8d3ac9fp-4, \
    -0x1.1108135f59fabp-4, 0x1.e17286e0dc9d3p-5, -0x1.ad1d3c54bf2d9p-5, 0x1.7ea4ed9c4deffp-5, \
    -0x1.4eb75e17df564p-5, 0x1.16206c65d806dp-5, -0x1.a499fbade7921p-6, 0x1.1397e6863be52p-6, \
    -0x1.291161f6fd573p-7, 0x1.f0e78059cda5ep-9, -0x1.2aced437a67e3p-10, 0x1.c824eb3657937p-13, \
    -0x1.4a2bb05843febp-16)
#define SINH_POLYNOMIAL(x) polynomial(x, 0x1.5555555555556p-3, 0x1.111111111104p-7, \
    0x1.a01a01a0318d3p-13, 0x1.71de3a4056daap-19, 0x1.ae646b4cd4e38p-26, 0x1.6118dfb2fe615p-33, \
    0x1.b52ea7510497dp-41)
#define CBRT_POLYNOMIAL(x) polynomial(x, 0x1.7bd915b6f3898p0, -0x1.730a311f2cd7dp-1, \
    0x1.398ec2d97639dp-2, -0x1.3e104dfdb808p-4, 0x1.72b86aff4cd8cp-7, -0x1.c94e950f0bb7cp-11, \
    0x1.cdd84d4abd96dp-16)
#define ERF_POLYNOMIAL(x) polynomial(x, 0x1.06eba8214db68p-3, -0x1.812746b0379b4p-2, \
    0x1.ce2f21a040a5ep-4, -0x1.b82ce311f49a9p-6, 0x1.565bccf8bd912p-8, -0x1.c02db035571f1p-11, \
    0x1.f9a2ba5a675fap-14, -0x1.f4ca4de40ff53p-17, 0x1.b97ffcd589cc3p-20, -0x1.5c08c58c8dedp-23, \
    0x1.d7298f0290a9p-27, -0x1.abe1004c263f1p-31)
#define ERF_TAIL_POLYNOMIAL(x) polynomial(x, -0x1.b137096b18e98p1, -0x1.c1206279e92bcp1, \
    -0x1.c908274629b1ap-1, -0x1.a71a4bddf094cp-6, 0x1.89a87b42fbf05p-8, -0x1.4992624d4b61cp-10, \
    0x1.c4e8731a88d91p-13, -0x1.790bb217335e3p-16, -0x1.634beed2fc8e8p-19, 0x1.3e3b828bcd0abp-19, \
    -0x1.b7272ccbf7ep-21, 0x1.9b5275b6a2454p-23, -0x1.e16923e3f5954p-26, 0x1.5c2f6c75a2745p-32, \
    0x1.0c2844631213dp-30, -0x1.df2904538454fp-33, 0x1.29ddb0df19174p-36)
#define ERFC_POLYNOMIAL(x) polynomial(x, 0x1.03148b5f9261dp-2, -0x1.15c084bb9e8fap-3, \
    -0x1.85a15c58aa50ap-5, 0x1.098366a5b4a33p-3, -0x1.e88b803a4c137p-4, 0x1.17ca2877e1339p-4, \
    -0x1.8574c40a6f157p-6, 0x1.4b884e6576f74p-9, 0x1.ef1bdc0c97c29p-10, -0x1.98db55e05684p-11, \
    -0x1.b911d4a0a66dap-14, 0x1.065aa0bf53829p-13, 0x1.4bf2d51ee3632p-18, -0x1.51468ee9df4cbp-16, \
    -0x1.8355194dbdaf4p-21, 0x1.d2c5c752861c4p-19, 0x1.685303ce4d759p-22, -0x1.4e5039479a48ap-21, \
    -0x1.e67c225cd5d4cp-24, 0x1.c1afb528dac44p-24, 0x1.51f1fc3368e0ap-26, -0x1.adccc3f5ab2d1p-27)
#define GAMMA_POLYNOMIAL(x) polynomial(x, 0x1.4a34cc4a60fa7p-2, -0x1.13e001a557589p-4, \
    0x1.51322ac7d7c8p-6, -0x1.e404fc21cdeccp-8, 0x1.7add6eaea4ecfp-9, -0x1.38ac5c012c3dcp-10, \
    0x1.0b36af1b9a928p-11, -0x1.d3fd68cdf74fap-13, 0x1.a127e63a167ddp-14, -0x1.78d92d08e9587p-15, \
    0x1.5805dc3dd984fp-16, -0x1.3d4964e86bfdap-17, 0x1.2650625c4fa25p-18, -0x1.091c8f40c233bp-19, \
    0x1.ece3c11527a9bp-21, -0x1.3786fcca83472p-21, 0x1.2d320fa41a656p-22)
#define STIRLING_POLYNOMIAL(x) polynomial(x, 0x1.5555555555533p-4, -0x1.6c16c16951953p-9, \
    0x1.a019e17993525p-11, -0x1.37ed4b5bb7ef3p-11, 0x1.a54cce358672dp-11)
// Each of these is the sum of its parts. A short part's small multiples are exact.
#define LN2_1 0x1.62e42fefa38p-1
#define LN2_2 0x1.ef35793c7673p-45
#define LOG10_2_1 0x1.34413509f78p-2
#define LOG10_2_2 0x1.fef311f12b358p-46
#define SHORT_HALF_PI_1 0x1.921fb544p0
#define SHORT_HALF_PI_2 0x1.0b4611a6p-34
#define SHORT_HALF_PI_3 0x1.3198a2ep-69
#define SHORT_HALF_PI_4 0x1.b839a252049c1p-104
#define HALF_PI_1 0x1.921fb54442d18p0
#define HALF_PI_2 0x1.1a62633145c07p-54
#define HALF_PI_3 -0x1.f1976b7ed8fbcp-110
#define LOG2_E_1 0x1.71547652b82fep0
#define LOG2_E_2 0x1.777d0ffda0d24p-56
#define LOG10_E_1 0x1.bcb7b1526e50ep-2
#define LOG10_E_2 0x1.95355baaafad3p-57
#define THIRD_1 0x1.5555555555555p-2
#define THIRD_2 0x1.5555555555555p-56
#define DIGAMMA_2_1 0x1.b0ee6072093cep-2
#define DIGAMMA_2_2 0x1.6cb90701fbfabp-58
#define LOG_ROOT_TAU_1 0x1.d67f1c864beb5p-1
#define LOG_ROOT_TAU_2 -0x1.65b5a1b7ff5dfp-55
// From the word before the binary point on.
#define TWO_OVER_PI_WORDS 0x0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, \
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x6492eea09d1921c, 0xfe1deb1cb129a73e, \
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, \
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, \
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab
