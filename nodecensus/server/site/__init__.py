"""The site: a class for each page, with the templates, style and script that draw it."""
