from mvsum.cli.main import main

main()
