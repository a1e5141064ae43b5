"""How a study is declared, as a list of probes, and the one pipeline that runs such a study."""
