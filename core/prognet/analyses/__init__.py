"""All that is shown or asked of a result: tables, charts and methods text, subject by subject."""
