from manual import InCI

DECLARED = [InCI("pip install .", step="make test-install")]
