from docsearch.cli.main import main

main()
