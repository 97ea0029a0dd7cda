from tgcview.cli import main

main()
