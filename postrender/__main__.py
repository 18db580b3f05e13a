from postrender.cli import main

main()
