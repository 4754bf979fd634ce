package console

import "cmp"

// icons are paths on a grid of 20 by 20, to be stroked.
var icons = map[string]string{
	"usage":       "M3 14a7 7 0 1 1 14 0zM10 13.5 13 9",
	"requests":    "M3.5 7h12l-3-3M16.5 13h-12l3 3",
	"audit":       "M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15M10 6v4l2.5 2",
	"contacts":    "M10 3a3.2 3.2 0 1 0 0 6.4A3.2 3.2 0 0 0 10 3M3.5 17c.7-3 3.2-4.5 6.5-4.5s5.8 1.5 6.5 4.5",
	"companies":   "M4 17V3h8v14M12 8h4v9M2.5 17h15M7 6.5h2M7 10h2M7 13.5h2",
	"leads":       "M3 4h14l-5.5 6.5V16l-3 1v-6.5z",
	"deals":       "M3 6.5h14V16H3zM7 6.5V4h6v2.5M3 11h14",
	"tasks":       "M3.5 3.5h13v13h-13zM7 10l2.2 2.2L13.2 8",
	"activity":    "M2.5 10h3l2.5-6 4 12 2.5-6h3",
	"tickets":     "M3 4h14v10H9l-4 3v-3H3z",
	"products":    "M10 2.5 16.5 6v8L10 17.5 3.5 14V6zM3.5 6 10 9.5 16.5 6M10 9.5v8",
	"quotes":      "M3 3h6.5l7.5 7.5-6.5 6.5L3 9.5zM6.5 6.5v.1",
	"invoices":    "M5 2.5h10v15L12.5 16 10 17.5 7.5 16 5 17.5zM8 7h4M8 10.5h4",
	"payments":    "M2.5 5h15v10h-15zM2.5 8.5h15M5.5 12h3",
	"forms":       "M4 3h12v14H4zM7 7h6M7 10h6M7 13h3",
	"tools":       "M11 2.5 4 11.5h5l-1 6 8-9.5h-5.5z",
	"jobs":        "M10 3l7 3.5-7 3.5-7-3.5zM3 10l7 3.5 7-3.5M3 13.5 10 17l7-3.5",
	"files":       "M5 2.5h6.5l4 4v11H5zM11 2.5V7h4.5",
	"settings":    "M3 6h8M15 6h2M3 14h2M9 14h8M13 4a2 2 0 1 0 0 4 2 2 0 0 0 0-4M7 12a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
	"operations":  "M7 5.5 2.5 10 7 14.5M13 5.5l4.5 4.5-4.5 4.5",
	"errors":      "M10 3l7.5 13.5h-15zM10 8.5v3.5M10 14.2v.1",
	"search":      "M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M13 13l4 4",
	"menu":        "M3 5.5h14M3 10h14M3 14.5h14",
	"upload":      "M10 13V3.5M6 7l4-4 4 4M3.5 13v3.5h13V13",
	"home":        "M3 9.5 10 3l7 6.5M5 8v9h10V8",
	"views":       "M3 16.5h14M5.5 13.5v-4M10 13.5v-10M14.5 13.5v-7",
	"approvals":   "M10 2.5 16 5v5c0 3.6-2.4 6.2-6 7.5-3.6-1.3-6-3.9-6-7.5V5zM7.3 10l2 2 3.5-4",
	"automations": "M4 10a6 6 0 0 1 10.5-4M16 10a6 6 0 0 1-10.5 4M15 2.5V6.5h-4M5 17.5v-4h4",
	"mail":        "M3 5h14v10.5H3zM3 5.5l7 5.5 7-5.5",
	"edit":        "M3.5 16.5l.8-3.6 9-9 2.8 2.8-9 9z",
	"close":       "M5 5l10 10M15 5 5 15",
	"up":          "M10 16V4M5.5 8.5 10 4l4.5 4.5",
	"down":        "M10 4v12M5.5 11.5 10 16l4.5-4.5",
	"lock":        "M4.5 9h11v8h-11zM7 9V6a3 3 0 0 1 6 0v3",
	"filter":      "M3 5.5h14M5.5 10h9M8 14.5h4",
	"done":        "M4 10.5l4 4 8-9",
}

func iconPath(name string) string { return cmp.Or(icons[name], "M3.5 4h13v12h-13zM3.5 8h13M8 8v8") }
