def test_python_reads_are_found_by_what_they_resolve_to(store):
    settings = """
        import os
        from os import environ as env
        NAME = "BY_CONSTANT"
        DEBUG = os.getenv("DEBUG")
        def load(environ):
            return os.environ["KEY"], env.get(NAME), environ.get("WSGI"), environ["WSGI"]
    """
    assert store({"settings.py": settings}).rows("select name, line, reader_id from env_vars") == [
        ("BY_CONSTANT", 6, "app:settings.py#load"),
        ("DEBUG", 4, "app:settings.py#DEBUG"),
        ("KEY", 6, "app:settings.py#load"),
    ]


def test_script_reads_are_found_however_they_are_spelled(store):
    config = """
        const { PORT } = process.env;
        export const keys = [process.env.KEY, process.env["QUOTED"], import.meta.env.VITE_URL];
        export const other = (job) => job.env.NOT_OURS;
        process.env.WRITTEN = "1";
    """
    names = store({"config.js": config}).rows("select name from env_vars")
    assert names == [("KEY",), ("PORT",), ("QUOTED",), ("VITE_URL",)]
