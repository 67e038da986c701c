"""No file is paired wrongly in silence, and the form says what a job would fail on."""

from playwright.sync_api import expect

from tests.page.user import READ, button, drop, file_row, named, runs, write


def lettered(outputs="run {}.csv", inputs="stim {}.csv"):
    return {
        name.format(letter): text
        for letter, texts in zip("ABC", runs(), strict=True)
        for name, text in zip((outputs, inputs), texts, strict=True)
    }


def assign(page, names):
    expect(page.locator(".reading")).to_have_count(0)
    for name in names:
        page.get_by_label(f"Content of {name}").select_option("Input covariance")
    expect(page.locator(".read")).to_contain_text(READ)


def test_files_pair_by_their_letters_and_stay_paired_when_one_is_exchanged(page, stage):
    files = lettered()
    stage.visit(page)
    drop(page, files)
    assign(page, [f"stim {letter}.csv" for letter in "CBA"])
    names = page.locator(".files bdi")
    expect(names).to_have_text([*files])

    button(page, "Remove run B.csv").click()
    expect(file_row(page, "stim B.csv")).to_contain_text("Its process has no outputs")
    drop(page, {"corrected run B.csv": files["run B.csv"]})
    expect(page.locator(".read")).to_contain_text(READ)
    order = ["corrected run B", "stim B", "run A", "stim A", "run C", "stim C"]
    expect(names).to_have_text([f"{name}.csv" for name in order])
    expect(page.locator(".files .repair")).to_have_count(0)

    button(page, "Remove run C.csv").click()
    drop(page, {"again.csv": files["run C.csv"]})
    expect(file_row(page, "stim C.csv")).to_contain_text("do not say that it belongs to again.csv")


def test_names_pair_in_any_order(page, stage):
    stage.visit(page)
    for outputs, inputs in [
        (["rest run", "task run"], ["rest stim", "task stim"]),
        (["s1 r1", "s1 r2", "s2 r1"], ["s1_x01", "s1_x02", "s2_x01"]),
        (["a/rec", "b/rec"], ["a/drive", "b/drive"]),
    ]:
        paired = page.evaluate(
            """async ([outputs, inputs]) => {
              const { pair } = await import("./static/js/form/pairing.js");
              const entry = (name) => ({ name: `${name}.csv`, cast: true });
              const files = inputs.map(entry);
              pair(files, outputs.map(entry).reverse());
              return files.map(({ partner, guessed }) => [partner.name, guessed]);
            }""",
            [outputs, inputs],
        )
        assert paired == [[f"{name}.csv", False] for name in outputs]


def test_a_corrected_file_replaces_the_one_in_the_folder(page, stage, tmp_path):
    files = named()
    stage.visit(page)
    page.locator("input[webkitdirectory]").set_input_files(write(tmp_path / "lab", files))
    expect(page.locator(".read")).to_contain_text(READ)
    drop(page, {"y2.csv": "\n".join(files["y2.csv"].split("\n")[:1001])})
    expect(page.locator(".read")).to_contain_text("3 conditions, 5,000 samples")
    expect(file_row(page, "lab/y2.csv")).to_contain_text("Took the place")


def test_the_kind_of_an_example_does_not_stick(page, stage):
    stage.visit(page)
    page.get_by_text("Driven by white noise").click()
    button(page, "Run an example").click()
    expect(page.locator(".title")).to_contain_text("White noise")
    drop(page, named())
    expect(page.get_by_role("radio", name="Known input statistics")).to_be_checked()
    button(page, "Infer the network").click()
    expect(page.locator(".title")).to_contain_text("Known inputs")


def test_the_form_says_in_its_own_words_what_a_job_would_fail_on(page, stage):
    files = named()
    stage.visit(page)
    drop(page, {name: text for name, text in files.items() if name != "cx2.csv"})
    expect(file_row(page, "y2.csv")).to_contain_text("Its process has no input covariance")
    drop(page, files)
    expect(page.locator(".read")).to_contain_text(READ)

    conflict = page.locator(".conflict")
    page.get_by_text("More options").click()
    page.get_by_label("How signals spread").select_option("With feedback (IIR)")
    page.get_by_label("Number of hops").fill("2")
    button(page, "Infer the network").click()
    expect(page.locator(".run")).to_contain_text("The options cannot be used")
    expect(conflict).to_have_text(
        "“Number of hops” needs “How signals spread” set to “In a few hops (polynomial)”, not "
        "“With feedback (IIR)”."
    )
    page.get_by_label("Number of hops").fill("")

    for name in ("absent", "present"):
        edges = page.get_by_role("group", name=f"Edges known to be {name}")
        edges.get_by_label("Cause").select_option("a")
        edges.get_by_label("Effect").select_option("b")
        button(edges, "Add").click()
    expect(conflict).to_contain_text("The edge 'a' to 'b' is both forbidden and required")
    button(edges, "Remove a to b").click()
    expect(conflict).to_be_empty()

    drop(page, named(labels=[*"wxyz"]))
    expect(conflict).to_contain_text("“Edges known to be absent”: no node is labelled")


def test_a_refusal_by_a_proxy_is_told_as_too_large(page, stage):
    stage.visit(page)
    page.route("**/inspect", lambda route: route.fulfill(status=413, body="<html>"))
    drop(page, {"y.csv": "1,2"})
    expect(page.get_by_role("alert")).to_contain_text("too large")
