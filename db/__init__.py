"""The project store: tables, migrations, accounts, the work queue, annotations, rounds and jobs."""
