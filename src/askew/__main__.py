from askew.cli import main

main()
