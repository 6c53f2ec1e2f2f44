from tipwire.cli import main

main()
