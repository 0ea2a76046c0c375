from benchbook.cli import main

main(prog_name="benchbook")
