from prognet_app.cli import main

main()
