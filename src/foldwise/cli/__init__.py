"""The `foldwise` command. Each subcommand imports what it needs only when it runs."""


def main() -> None:
    from foldwise.cli.app import run_app

    run_app()
