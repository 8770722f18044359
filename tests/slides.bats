#!/usr/bin/env bats
# The decks, and `make slides` in a copy whose folder name has a space.

load helpers

setup() {
    COPY="$BATS_TEST_TMPDIR/my lab"
    mkdir "$COPY"
    cp -r Makefile common lessons slides tools worksheets "$COPY"
}

slides() { env -C "$COPY" -u BUILD -u BROWSER_PATH make slides BACKEND=sim "$@"; }

need_marp() {
    [[ -e $BATS_FILE_TMPDIR/has-marp ]] || timeout 120 npx --yes "$(grep -o '@marp-team/marp-cli@[0-9.]*' tools/slides/build)" --version </dev/null ||
        skip 'needs Node.js, and the network to fetch Marp'
    touch "$BATS_FILE_TMPDIR/has-marp"
}

has() {
    grep -qF -- "$2" "$1" || { echo "$1 should contain: $2" && return 1; }
}

readable_and_can_fail() {
    tools/slides/check "$1"/*.html
    sed 's|</head>|<style>pre code { font-size: 40px !important } img { width: 50% !important }</style>&|' \
        "$1/07-null-stream.html" >"$BATS_TEST_TMPDIR/spoilt.html"
    run -1 tools/slides/check "$BATS_TEST_TMPDIR/spoilt.html"
    says 'a line of code is too long'
    says 'it does not fit on the page'
    says 'ms" is 13.0 px'
}

# Prints the reason that each wrong option gives, or what is amiss with a vote.
wrong_options() {
    awk '/^## / && open && !/^## Answer: [A-D], / { print "no answer follows a vote" }
         /^## Answer: / {
             right = substr($3, 1, 1)
             if (count < 3 || count > 4 || !(right in reason)) print "a vote needs three or four options, and one right"
             for (letter in reason) if (letter != right) print reason[letter]
         }
         /^## / { open = /^## Predict/; count = 0; delete reason }
         open && sub(/^- \*\*/, "") { letter = substr($0, 1, 1); sub(/^[^:]*: /, ""); sub(/\.$/, ""); reason[letter] = $0; count++ }' "$1"
}

@test "the wrong options of each lesson's votes are the guide's misconceptions" {
    [[ -f docs/instructors.md ]] || skip "the handout has no instructor's guide"
    for folder in lessons/*/; do
        name=$(basename "$folder")
        diff <(wrong_options "slides/$name.md" | sort) <(grep "^| ${name:0:2} |" docs/instructors.md | grep -o '"[^"]*"' | tr -d '"' | sort)
    done
}

@test "labs borrow the lessons' slides, and each lesson has a worksheet page that gives nothing away" {
    cd "$BATS_TEST_TMPDIR" && "$OLDPWD/tools/slides/assemble" "$PWD"
    for page in "$OLDPWD"/lessons/*/README.md; do
        for kind in lab worksheet; do grep -qF "$(head -n 1 "$page")" $kind-*.md; done
    done
    holds 'votes == answers && votes >= 7' votes="$(grep -c '^## Predict' lab-90-minutes.md)" answers="$(grep -c '^## Answer' lab-90-minutes.md)"
    run -1 grep '^Next: ' lab-90-minutes.md
    has worksheet-90-minutes.md '| overlap speedup | | |'
    first_picture() { sed -n 's/.*base64,\(.*\))$/\1/p' "$1" | head -n 1 | base64 -d; }
    run -0 first_picture worksheet-90-minutes.md
    says '>launch, then download<'
    never_says long_task
    [[ -d $OLDPWD/worksheets/keys ]] || return 0
    has key-90-minutes.md "| overlap speedup | $(sed -n 's/^overlap speedup: //p' "$OLDPWD"/lessons/03-*/output.txt) |"
    run -0 first_picture key-90-minutes.md
    says long_task
    has key-6-further-topics.md '| Figure | On the simulator |'
    run -0 first_picture key-6-further-topics.md
    says '>GPU 1<'
    says 'is simulated'
    run -0 first_picture worksheet-6-further-topics.md
    says '>two GPUs, wait for each<'
}

# Names each slide that a worksheet asks about and that its lab, of the same name, leaves out.
slides_left_out() {
    local sheet heading
    for sheet in "$1"/worksheet-*.md; do
        while read -r heading; do
            heading=${heading// ms/$'\xc2\xa0'ms} # as in a built deck
            grep -qF -- "## $heading" "${sheet/worksheet-/lab-}" || echo "${sheet##*/}: $heading"
        done < <(sed -n 's/^\[asks about\]: # "\(.*\)"$/\1/p' "$sheet")
    done
}

@test "each lab shows the slides that its worksheet asks about, and runs no lesson before its votes" {
    for page in worksheets/[0-9]*.md; do has "$page" '[asks about]: # "'; done
    tools/slides/assemble "$BATS_TEST_TMPDIR"
    run -0 slides_left_out "$BATS_TEST_TMPDIR"
    [[ -z $output ]]
    for deck in slides/labs/*.md slides/0[1-9]-*.md slides/[12]*.md; do
        run -1 grep '\./lesson[0-9]' <(tac "$deck" | sed -n '/^## Answer\|^\[slides\]/,$p')
    done
    sed -i '/^## Removing the fence/d' "$BATS_TEST_TMPDIR/lab-90-minutes.md"
    run -0 slides_left_out "$BATS_TEST_TMPDIR"
    says 'worksheet-90-minutes.md: Removing the fence'
}

@test "an enlarged timeline keeps every bar in its place, and one that is too tall is refused" {
    source=$(echo lessons/07-*/timeline.svg)
    bars() { awk -F"'" '/^<rect x=/ { if ($10 == "#f0f2f5") { left = $2; track = $6 } else if ($8 != 12 && $8 != 18) print ($2 - left) / track, $6 / track }'; }
    paste <(bars <"$source") <(awk -f tools/slides/timeline.awk room=2000 tallest_row=56 "$source" | bars) |
        awk 'NF != 4 || ($1 - $3) ^ 2 > 1e-7 || ($2 - $4) ^ 2 > 1e-5 { bad = 1 } END { exit bad || NR < 30 }'
    run -1 awk -f tools/slides/timeline.awk room=570 tallest_row=56 "$source"
    says 'too tall'
}

@test "a lab that names a slide or a figure that is not there stops the build" {
    sed -i 's/^## Why streams?/## Why?/' "$COPY/slides/00-map.md"
    run -1 "$COPY/tools/slides/assemble" "$BATS_TEST_TMPDIR"
    says 'has no slide that begins "Why streams?"'
    cp slides/00-map.md "$COPY/slides"
    sed -i '/^launch alone/d' "$COPY"/lessons/01-*/output.txt
    run -1 "$COPY/tools/slides/assemble" "$BATS_TEST_TMPDIR"
    says 'asks for "launch alone"'
}

@test "every lesson has a deck with its question, a prediction, a diagram, its code, timeline, rule and exercise" {
    for folder in lessons/*/; do
        name=$(basename "$folder")
        for part in "$(head -n 1 "$folder/README.md")" '## Predict: ' '](pictures/' \
            "../${folder}lesson${name:0:2}.cu | " "](../${folder}timeline.svg" '## The rule' "make check${name:0:2}"; do
            has "slides/$name.md" "$part"
        done
    done
}

@test "every deck has 6 to 15 slides, each with speaker notes" {
    awk 'function end_slide() {
             if (!notes) { print deck ": slide " count " has no notes"; bad = 1 }
             notes = 0
         }
         function end_deck() {
             end_slide()
             if (count < 6 || count > 15) { print deck " has " count " slides"; bad = 1 }
         }
         FNR == 1 { if (NR > 1) end_deck(); deck = FILENAME; count = 1 }
         /^<!--$/ { notes = 1 }
         /^---$/ { end_slide(); count++ }
         END { end_deck(); exit bad }' slides/[0-9][0-9]-*.md
}

@test "every picture that a deck or a lesson shows exists, and every diagram is shown" {
    shown=$({
        sed -n 's/^!\[.*\](\(.*svg\).*)$/slides\/\1/p' slides/*.md
        sed -n 's/^!\[.*\](\.\.\/\.\.\/\(.*svg\))$/\1/p' lessons/*/README.md
    } | sort -u)
    diff <(echo "$shown") <(printf '%s\n' slides/../lessons/*/timeline.svg slides/pictures/* | sort)
}

@test "without Node.js, make slides says what to install" {
    mkdir "$COPY/bin"
    ln -s "$(command -v bash)" "$(command -v dirname)" "$COPY/bin"
    run -1 env PATH="$COPY/bin" "$COPY/tools/slides/build" out
    says 'needs Node.js'
}

@test "a missing picture stops the build" {
    command -v npx >/dev/null || skip 'needs Node.js'
    rm "$COPY/slides/pictures/map.svg"
    run -2 slides
    says 'slides/00-map.md shows a picture that is missing'
}

keep_one_deck() { find "$COPY/slides" -name '*.md' ! -name 00-map.md -delete; }

@test "a page of someone else's is not replaced" {
    need_marp
    keep_one_deck
    mkdir -p "$COPY/build/slides"
    echo mine >"$COPY/build/slides/00-map.html"
    run -2 slides BROWSER_PATH=
    says '00-map.html is in the way'
}

@test "without a browser, each deck is one HTML file that holds its pictures and notes, and can be read from afar" {
    need_marp
    mkdir -p "$COPY/build/slides"
    echo mine >"$COPY/build/slides/03-my-notes.pdf"
    run -0 slides BROWSER_PATH=
    says 'There are no PDFs'
    for deck in slides/[0-9][0-9]-*.md; do
        page=$COPY/build/${deck%.md}.html
        holds 'embedded == shown' shown="$(grep -c '^!\[' "$deck")" \
            embedded="$(grep -o '<img src="data:image/svg' "$page" | wc -l)"
        holds 'kept == written' written="$(grep -c '^<!--$' "$deck")" \
            kept="$(grep -o 'class="bespoke-marp-note"' "$page" | wc -l)"
        run -1 grep -oE '(src=|href=|url\(|@import )["'\'']?(https?:|//|\.\./)' "$page"
    done
    if command -v chromium >/dev/null; then readable_and_can_fail "$COPY/build/slides"; fi
    make -C "$COPY" clean
    [[ $(ls -A "$COPY/build/slides") == 03-my-notes.pdf ]]
}

@test "with a browser there are PDFs too, and a wrong BROWSER_PATH is named" {
    command -v chromium >/dev/null || skip 'needs Chromium'
    need_marp
    keep_one_deck
    run -0 slides
    [[ $(head -c 4 "$COPY/build/slides/00-map.pdf") == %PDF ]]
    run -2 slides BROWSER_PATH=no-such-browser
    says 'BROWSER_PATH is no-such-browser'
    [[ ! -e $COPY/build/slides/00-map.pdf ]]
}
