package transfer

import (
	"maps"
	"strings"
)

func list(headings string) []string { return strings.Split(headings, "|") }

// commonHeadings apply to every kind that has the field.
func commonHeadings() map[string][]string {
	return map[string][]string{
		"email":       list("Email Address|E-mail - Value|E-Mail-Adresse|Mail|Primary Email|Work Email|Email - Work|Personal Email|Home Email|Email - Home|Email - Other|Courriel|Correo"),
		"phone":       list("Phone Number|Primary Phone|Phone - Value|Telephone|Tel|Telefon|Téléphone|Teléfono|Mobile|Mobile Phone|Mobile Phone Number|Work Phone|Phone - Work|Business Phone|Phone - Mobile|Phone - Home"),
		"website":     list("Web|URL|Web Page|Homepage|Website URL|Webseite"),
		"address":     list("Street|Street Address|Billing Street|Address Line 1|Address 1|Straße|Adresse|Address Line 2|Address 2|Extended Address|PO Box"),
		"city":        list("Town|Billing City|Stadt|Ort|Ville|Ciudad"),
		"region":      list("State|Billing State|Billing State/Province|Province|State/Province|State/Region|County|Bundesland"),
		"postal_code": list("Zip|Billing Postal Code|Billing Zip/Postal Code|Zip Code|Postcode|Zip/Postal Code|PLZ|Postleitzahl|Code postal"),
		"country":     list("Country/Region|Billing Country|Land|Pays|País"),
		"notes":       list("Note|Description|Comment|Comments|Details|Notizen"),
		"tags":        list("Tag|Labels|Categories|Groups|Group Membership|Kategorien"),
		"company_id": list("Associated Company IDs (Primary)|Associated Company IDs|Associated Company ID|Account ID|Organization ID|Associated Company (Primary)|Associated Company|" +
			"Company Name|Organization|Organisation|Organization Name|Organization 1 - Name|Account Name|Firma|Société|Empresa|Company Domain"),
		"contact_id":  list("Associated Contact IDs|Associated Contact ID|Contact Person ID|Person ID|Associated Contact|Contact Person|Primary Contact|Person Name|Contact Email|Contact Name|Requester|Requester Email"),
		"assignee_id": list("Assigned To|Owner|Owner Name|Owner Email|Assigned To User"),
		"account_id":  list("Activity assigned to|Activity created by|Assigned To|Owner|Created By|User"),
		"external_id": list(hubSpotID + "|Pipedrive System ID"),
		"created_at":  list("Create Date|Created Date|Date Created|Created|Created On|Add Time"),
		"record_id": list("Associated Contact IDs|Associated Deal IDs|Associated Company IDs|Associated Ticket IDs|" +
			"Associated Contact ID|Associated Deal ID|Associated Company ID|Associated Ticket ID|Who ID|What ID|Parent ID|" +
			"Associated Contact|Contact Person|Associated Deal|Associated Company|Related To|About"),
		"due_at":      list("Due|Due Date|Deadline"),
		"occurred_at": list("Activity Date|Date|When"),
	}
}

// People is the profile of a kind that holds persons with one email and phone.
func People() Profile {
	jobTitle := list("Job Title|Organization Title|Organization 1 - Title|Position|Title") // beside these, Title is Dr.
	return Profile{
		Headings: map[string][]string{
			"name":         list("Full Name|Display Name"),
			"first_name":   list("Given Name|First|Forename|Vorname|Prénom|Nombre"),
			"middle_name":  list("Additional Name|Weitere Vornamen"),
			"last_name":    list("Family Name|Surname|Last|Nachname|Nom|Nom de famille|Apellido|Apellidos"),
			"title":        jobTitle,
			"company_name": list("Company|Company Name|Company / Account|Organization|Organisation|Organization Name|Organization 1 - Name|Account Name|Firma|Société|Empresa|Company Domain"),
			"status":       list("Lead Status"),
			"source":       list("Lead Source|Original Source"),
		},
		Called:    list("Person"),
		NameParts: []string{"first_name", "middle_name", "last_name"},
		NameFrom:  []string{"email", "company_id", "company_name", "phone"},
	}
}

// AddressBook is [People] as Google, Outlook and vCards export them.
func AddressBook() Profile {
	p := People()
	maps.Copy(p.Headings, map[string][]string{
		"phone": list("Primary Phone|Haupttelefon|Phone - Value|Cell|Cell Phone|Mobile|Mobile Phone|Mobiltelefon|Handy|Work Phone|Business Phone|Mobile Phone Number|Phone - Work|Phone - Mobile|Phone - Home|Phone - Other|" +
			"Telefon geschäftlich|Home Phone|Telefon (privat)|Other Phone|Weiteres Telefon"),
		"other_phones": list("Company Main Phone|Assistant's Phone|Car Phone|Radio Phone|TTY/TDD Phone|Callback|Pager|ISDN|Telex|" +
			"Fax|Business Fax|Home Fax|Other Fax|X-MS-TEL|Telefon Firma|Telefon Assistent|Autotelefon|Rückmeldung|" +
			"Telefon für Hörbehinderte|Fax geschäftlich|Fax privat|Weiteres Fax"),
		"other_emails": list("Other Email|Secondary Email|Alternate Email"),
	})
	p.Overflow = map[string]string{"email": "other_emails", "phone": "other_phones"}
	p.Noise = []string{"* myContacts", "* My Contacts"}
	for _, place := range list("Business|Home|Other|Mailing|Address 1 -|Address 2 -") {
		p.Alternatives = append(p.Alternatives, map[string]string{
			place + " Street": "address", place + " Street 2": "address", place + " Street 3": "address",
			place + " Extended Address": "address", place + " PO Box": "address", place + " Address PO Box": "address",
			place + " City": "city", place + " State": "region", place + " Region": "region", place + " Postal Code": "postal_code",
			place + " State/Province": "region", place + " Zip/Postal Code": "postal_code",
			place + " Country": "country", place + " Country/Region": "country",
		})
	}
	for _, place := range list("geschäftlich|privat") {
		p.Alternatives = append(p.Alternatives, map[string]string{
			"Straße " + place: "address", "Straße " + place + " 2": "address", "Straße " + place + " 3": "address",
			"Postfach " + place: "address", "Ort " + place: "city", "Region " + place: "region", "Bundesland/Kanton " + place: "region",
			"Postleitzahl " + place: "postal_code", "Land/Region " + place: "country",
		})
	}
	return p
}

// Organisations is the profile of a kind that others name as their employer.
func Organisations() Profile {
	return Profile{
		Headings: map[string][]string{
			"name":     list("Organization|Organisation|Organization Name|Account Name|Firma"),
			"domain":   list("Domain Name|Company Domain Name"),
			"industry": list("Sector|Branche"),
		},
		NameFrom: []string{"domain"},
		Called:   list("Organization|Organisation|Account"),
		Implied:  true,
	}
}

// Sales is the profile of a kind that holds deals.
func Sales() Profile {
	return Profile{
		Headings: map[string][]string{
			"name":         list("Title|Opportunity|Opportunity Name"),
			"stage":        list("Stage Name"),
			"amount_cents": list("Value|Deal Value|Price|Betrag"),
			"currency":     list("Currency Code|Currency ISO Code|Currency of Value|Währung"),
			"close_date":   list("Closing Date|Expected Close Date|Closed"),
			"closed_at":    list("Closed On"),
		},
		Called:    list("Opportunity"),
		Overrides: []Override{{"Status", "stage", list("Won|Lost")}},
	}
}

// Notes is the profile of a kind that holds what was said, often with no subject.
func Notes() Profile {
	return Profile{
		Headings: map[string][]string{
			"subject": list("Title|Name|Summary|Call Title|Meeting Name|Email Subject"),
			"notes":   list("Note Body|Call Notes|Meeting Description|Email Body|Body|Content"),
		},
		Called: list("Note"), NameFrom: []string{"notes"}, HTML: list("Note Body|Call Notes|Meeting Description|Email Body|Content"),
	}
}
