from rsclass.cli import main

main()
