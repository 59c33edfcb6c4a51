package library

import "slices"

// Remove undoes [Add] for the description that was read from file, if there is one.
func Remove(file string) {
	adding.Lock()
	defer adding.Unlock()
	libraries := slices.DeleteFunc(slices.Clone(All()), func(l *Library) bool { return l.Path == file })
	if len(libraries) < len(All()) {
		added.Store(&catalog{libraries: libraries})
	}
}
