from nodecensus.cli import main

main()
