from manual import Python


def the_fair_model_is_best(result):
    comparison = result.names["comparison"]
    winners = set(comparison.differences["better"].drop_nulls())
    return comparison.best == "sim:fair" and winners == {"sim:fair"}


DECLARED = [Python("comparison.best", prints="sim:fair", check=the_fair_model_is_best)]
