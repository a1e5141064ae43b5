from manual import Python

DECLARED = [Python("swapped", check=lambda result: result.names["swapped"].memory is None)]
