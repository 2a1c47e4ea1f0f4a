from platecount.cli import main

main()
