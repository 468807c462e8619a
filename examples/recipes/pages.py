"""The app's HTML. The data-tiebreak attributes are all that the browser script needs."""

from html import escape

from examples.recipes.corpus import Recipe

STYLE = """
:root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif; }
body { max-width: 42rem; margin: 2rem auto; padding: 0 1rem; }
form { display: flex; gap: 0.5rem; margin: 0.75rem 0 1.5rem; }
input { flex: 1; min-width: 0; }
input, button { padding: 0.5rem 0.75rem; font: inherit; }
header > a { color: inherit; font-size: 1.4rem; font-weight: 700; text-decoration: none; }
li p { margin: 0 0 1rem; }
li p, footer { opacity: 0.75; font-size: 0.9rem; }
"""


def page(title: str, script: str, content: str, query: str = "") -> str:
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/style.css">
{script}
<header>
  <a href="/">Recipes</a>
  <form action="/" role="search">
    <input name="q" type="search" aria-label="Search recipes" maxlength="200" value="{escape(query)}">
    <button>Search</button>
  </form>
</header>
<main>{content}</main>
<footer>Generated recipes, for trying Tiebreak. <a href="/new-user">Become a new user</a></footer>
</html>"""


def welcome() -> str:
    return '<p>Try <a href="/?q=mushroom+soup">mushroom soup</a> or <a href="/?q=lemon+salmon">lemon salmon</a>.</p>'


def results(found: list[Recipe], search_id: str, user_id: str, ranker: str) -> str:
    items = "".join(
        f'<li data-tiebreak-doc="{escape(recipe.id)}" data-tiebreak-position="{position}">'
        f'<a href="/recipes/{escape(recipe.id)}">{escape(recipe.title)}</a> ★ {recipe.stars}'
        f"<p>{escape(recipe.method)}</p></li>"
        for position, recipe in enumerate(found, 1)
    )
    summary = f"Ranked by <b>{escape(ranker)}</b>." if found else "No recipe has all those words."
    ids = f'data-tiebreak-search="{escape(search_id)}" data-tiebreak-user="{escape(user_id)}"'
    return f"<p>{summary}</p><ol {ids}>{items}</ol>"


def recipe(recipe: Recipe) -> str:
    return f"<h1>{escape(recipe.title)}</h1><p>★ {recipe.stars}</p><p>{escape(recipe.method)}</p>"
