package gce

// projects maps ids to decimal numbers and back.
type projects struct {
	numbers, ids map[string]string
}

// id returns the id of the project with an id or a number.
func (p projects) id(idOrNumber string) (string, bool) {
	if id, found := p.ids[idOrNumber]; found {
		return id, true
	}
	_, found := p.numbers[idOrNumber]
	return idOrNumber, found
}

// shownProject spells a project in the fields where replies may give its number.
//
// Assumption: the spelling does not depend on the one that the client sent.
func (s *Simulator) shownProject(id string) string {
	if s.settings.ProjectNumbers {
		return s.projects.numbers[id]
	}
	return id
}
