"""Seeded random kernels, run on several devices against an independent reference.

python -m random_kernels FIRST_SEED COUNT [DEVICE...], with python/ and tests/ on the path
"""
