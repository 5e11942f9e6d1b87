package sys

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A cgroupMount is a place where a tree of control groups, or a part of one, can be read.
type cgroupMount struct {
	root, point string   // the group, and the folder that shows it
	options     []string // of version 1, which has its controllers among them; nil for version 2
}

// mountEscapes undoes what the kernel does to a path in mountinfo.
var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// cgroupMounts reads mountinfo, whose format is in proc(5).
func cgroupMounts(files fs.FS) (mounts []cgroupMount) {
	content, _ := fs.ReadFile(files, "proc/self/mountinfo")
	for line := range strings.Lines(string(content)) {
		ofMount, ofFileSystem, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " - ")
		mount, fileSystem := strings.Split(ofMount, " "), strings.Split(ofFileSystem, " ")
		if len(mount) < 5 || len(fileSystem) < 3 {
			continue
		}
		found := cgroupMount{root: mountEscapes.Replace(mount[3]), point: mountEscapes.Replace(mount[4])}
		switch fileSystem[0] {
		case "cgroup":
			found.options = strings.Split(fileSystem[2], ",")
			mounts = append(mounts, found)
		case "cgroup2":
			mounts = append(mounts, found)
		}
	}
	return mounts
}

// groupFolders returns the folders of a group and of those of its parents that
// are mounted, without their first slash. The controllers are empty in version 2.
func groupFolders(mounts []cgroupMount, controllers, group string) (folders []string) {
	controller, _, _ := strings.Cut(controllers, ",") // the others are mounted with it
	for _, mount := range mounts {
		isItsTree := controller == "" && mount.options == nil || slices.Contains(mount.options, controller)
		below, isInside := strings.CutPrefix(group+"/", strings.TrimSuffix(mount.root, "/")+"/")
		// A group outside the process's namespace has ".." in its path.
		if !isItsTree || !isInside || strings.HasPrefix(below, "../") {
			continue
		}
		for below = path.Clean(below); ; below = path.Dir(below) {
			folders = append(folders, path.Join(".", mount.point, below))
			if below == "." || below == "/" {
				return folders
			}
		}
	}
	return nil
}
