from morphset.cli.main import main

main()
