package attribute

// Of returns the place to which Places gives this share of the time at a place, whose Mix it is from.
func (s Share) Of(at Place) Place { return at.sampledAs(s) }
