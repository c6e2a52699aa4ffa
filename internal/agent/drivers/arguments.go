package drivers

import "strings"

// parameters returns a module's own kernel arguments, written module.name=value.
func parameters(module string, arguments []string) string {
	var own []string
	if module == "bonding" {
		// Else it makes a bond0 that nobody asked for.
		own = append(own, "max_bonds=0")
	}
	for _, argument := range arguments {
		if name, parameter, ok := strings.Cut(argument, "."); ok && strings.ReplaceAll(name, "-", "_") == module {
			own = append(own, parameter)
		}
	}
	return strings.Join(own, " ")
}

// blocked returns the modules that the kernel arguments rule out.
func blocked(arguments []string) []string {
	var modules []string
	for _, argument := range arguments {
		if key, list, _ := strings.Cut(argument, "="); key == "modprobe.blacklist" || key == "rd.driver.blacklist" {
			modules = append(modules, strings.Split(strings.ReplaceAll(list, "-", "_"), ",")...)
		}
	}
	return modules
}
