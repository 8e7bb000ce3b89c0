package tools_test

import (
	"strings"
	"testing"

	. "browseragent/testkit"
)

// drawnEditor keeps its text in a script, and takes keys in a field of one pixel that it empties at once.
const drawnEditor = `<div style="height:900px"></div><div style="position:relative;width:400px;height:200px" onclick="keys.focus()">
<textarea id=keys aria-label="Source" style="position:absolute;width:1px;height:1px;padding:0;border:0"></textarea>
<div style="position:absolute;inset:0;cursor:text"><pre id=lines>old text</pre></div></div>
<script>let all = false;
keys.onkeydown = (e) => { if (e.key === 'a' && (e.ctrlKey || e.metaKey)) all = true; };
keys.oninput = () => { lines.textContent = (all ? '' : lines.textContent) + keys.value; keys.value = ''; all = false; };</script>`

func TestEditorWithAHiddenFieldTakesText(t *testing.T) {
	u := at(t, drawnEditor)
	uid := u.uid(`textbox "Source" editor`)
	Contains(t, u.do("type", Obj{"uid": uid, "text": ", more"}), "old text, more")
	u.do("type", Obj{"uid": uid, "text": "new\nlines", "replace": true})
	Equal(t, u.Eval(`lines.textContent === "new\nlines"`), "true")
}

func TestCodeEditorGetsItsTextWithoutItsOwnAdditions(t *testing.T) {
	u := at(t, drawnEditor+`<script>keys.oninput = () => lines.textContent = 'indented';
keys.onpaste = (e) => { e.preventDefault(); lines.textContent = (all ? '' : 'old') + e.clipboardData.getData('text/plain'); };</script>`)
	u.do("type", Obj{"uid": u.uid("Source"), "text": "if (a) {\n  b", "replace": true})
	Equal(t, u.Eval(`lines.textContent === "if (a) {\n  b"`), "true")
}

func TestHiddenFieldOfNoEditorIsLeftOut(t *testing.T) {
	u := at(t, `<div><textarea aria-label=Trap style="position:absolute;left:-9999px"></textarea><p>Words</p><textarea aria-label=Comment></textarea></div>
<div><textarea aria-label=Clipboard style="width:1px;height:1px;padding:0;border:0"></textarea><p>Share this page</p></div>`)
	Equal(t, strings.Count(u.last, "[uid="), 1)
}

func TestTallFieldShowsItsTextAndALongOneSaysItIsCut(t *testing.T) {
	text := strings.Repeat("word ", 200) + "end"
	Contains(t, at(t, "<textarea rows=20>"+text+"</textarea>").last, `word end"`)
	Contains(t, at(t, "<textarea>"+text+"</textarea>").last, "get_text reads all 1003 characters")
}

func TestDropdownsWithLooseRoles(t *testing.T) {
	u := at(t, `<div role=menu tabindex=0 aria-expanded=false aria-label=Profile style="width:30px;height:30px"></div>
<div role=combobox tabindex=0 aria-expanded=false aria-controls=list onclick="list.hidden = !list.hidden">Labels
<div id=list role=listbox hidden onclick="chosen = event.target.textContent"><a href=#>bug</a> <a href=#>idea</a></div></div>`)
	Contains(t, u.last, `button "Profile" collapsed`)
	u.do("select", Obj{"uid": u.uid("Labels"), "values": []string{"idea"}})
	Contains(t, u.Eval("chosen"), "idea")
}

func TestCrowdOfNamelessCellsLeavesRoomForTheWords(t *testing.T) {
	cells := strings.Repeat(`<i class=day style="display:inline-block;width:9px;height:9px;cursor:pointer"></i>`, 500)
	Contains(t, at(t, cells+"<p>The newest entry").last, "The newest entry", "clickable (day)")
}

func TestHintsForControlsWithoutWords(t *testing.T) {
	u := at(t, `<button class=ui-button-icon-only><span class=ui-icon-up style="display:block;width:9px;height:9px"></span></button>
<svg width=200 height=100><circle id=north cx=20 cy=20 r=9 onclick="1" /><rect x=50 width=20 height=20 fill=red onmouseover="1" /></svg>
<svg width=200 height=100><ellipse cx=20 cy=20 rx=9 ry=9 onmouseover="1" /></svg>
<div role=slider aria-label=Volume aria-valuenow=3 aria-valuemin=1 aria-valuemax=9 style="height:9px"></div>`)
	Contains(t, u.last, "button (up)", "(circle north)", "(rect rgb(255,0,0))", "hoverable (ellipse", `value="3" min=1 max=9`)
}

func TestRowsOffScreenKeepTheirNames(t *testing.T) {
	Contains(t, at(t, `<div style="height:2000px"></div><div style="cursor:pointer"><div>Soup</div><div>vegan</div></div>`).last, `clickable "Soup vegan"`)
}

func TestTitleAndWordsOfOneElementAreOneMatch(t *testing.T) {
	u := at(t, `<a title=Prev onclick="document.title='back'"><span>Prev</span></a>`)
	Contains(t, u.do("click", Obj{"text": "Prev"}), "back")
}

func TestDragPassesThroughPoints(t *testing.T) {
	u := at(t, `<script>trail = []; onpointermove = (e) => e.buttons && trail.push(e.x + ':' + e.y); onpointerup = () => trail.push('up')</script>`)
	from, via := Obj{"x": 10, "y": 10}, []Obj{{"x": 90, "y": 10}, {"x": 90, "y": 90}}
	u.do("move_pointer", Obj{"from": from, "via": via, "to": from})
	Contains(t, u.Eval("trail.join(' ')"), "90:10 90:90 ", "10:10 up")
	u.Fails("move_pointer", Obj{"via": via, "to": from}, "give from")
	u.Fails("move_pointer", Obj{"from": from, "via": []Obj{{"x": 9000, "y": 1}}, "to": from}, "outside the viewport")
}

func TestClosedMenuDoesNotNameItsButton(t *testing.T) {
	u := at(t, `<div role=button aria-haspopup=menu style="width:20px;height:20px"><i class=icon-more></i><div role=menu hidden><a title=Copy>Copy link</a></div></div>`)
	Contains(t, u.last, "button (more)")
}

func TestIdleWordsAndNumberFieldsAreNoBusySigns(t *testing.T) {
	u := at(t, `<p>Waiting for your guess...</p><span class=ui-spinner><input role=spinbutton><a href=# class=ui-spinner-button onclick="this.classList.add('on'); return false">Up</a></span>`)
	Lacks(t, u.last+u.do("click", Obj{"text": "Up"}), "Stopped waiting")
}
