"""One network in several spellings. Its table is asymmetric, so that swapped axes show."""

WET = [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]]
"""P(Wet = yes | Rain, Saison)."""

XDSL = """<?xml version="1.0"?>
<smile version="1.0" id="garden">
<nodes>
<cpt id="Rain"><state id="yes"/><state id="no"/><probabilities>0.2 0.8</probabilities></cpt>
<cpt id="Saison"><state id="été"/><state id="mid"/><state id="late"/>
<probabilities>0.333 0.333 0.333</probabilities></cpt>
<cpt id="Wet"><state id="yes"/><state id="no"/><parents>Rain Saison</parents>
<probabilities>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.5 0.5 0.6 0.4</probabilities></cpt>
</nodes>
<extensions><genie name="Garden">
<node id="Rain"><name>Rain, "heavy"</name><comment>One\\ntwo</comment><position>10 10 90 50</position></node>
<node id="Saison"><position>210 10 290 50</position></node>
<submodel id="Lawn"><node id="Wet"><position>10 10 90 50</position></node></submodel>
</genie></extensions>
</smile>
"""

NET = """% A comment with " and {
net { node_size = (80 40); name = "Garden"; }
node Rain { label = "Rain, \\"heavy\\""; HR_Desc = "One\\ntwo"; position = (0 200); states = ("yes" "no"); }
discrete node Saison { position = (200 200); states = ("été  " mid "late"); }
node Wet { position = (100 0); states = ("yes" "no"); }
potential (Rain) { data = (0.2 0.8); experience = 10; }
potential ( Saison | ) { data = (1 1 1); }
potential (Wet | Rain Saison) {
  data = (((0.1 0.9) (0.2 0.8) (0.3 0.7))  % Rain = yes; }
          ((0.4 0.6) (0.5 0.5) (0.6 0.4)));
}
"""

DNE = """// ~->[DNET-1]->~
bnet Garden {
visual V1 { nodefont = font {shape= "Arial"; size= 9;}; };
node Rain { kind = NATURE; discrete = TRUE; states = (yes, no); parents = (); probs = (0.2, 0.8);
  title = "Rain, \\"heavy\\""; comment = "One\\n\\
    two"; visual V1 { center = (50, 30); }; };
node Saison { discrete = TRUE; statetitles = ("été", "mid", "late"); visual V1 { center = (250, 30); }; };
node Wet { discrete = TRUE; states = (yes, no); parents = (Rain, Saison);
  probs = (0.1, 0.9, 0.2, 0.8, 0.3, 0.7,  // yes ;
           0.4, 0.6, 0.5, 0.5, 0.6, 0.4); // no ;
  visual V1 { center = (150, 200); }; };
};
"""

XMLBIF = """<?xml version="1.0"?>
<!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]>
<BIF VERSION="0.3" xmlns="urn:example"><NETWORK><NAME>Garden</NAME>
<VARIABLE TYPE="nature"><NAME>Rain</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME>
<PROPERTY>position = (50, 30)</PROPERTY><PROPERTY>label = Rain, "heavy"</PROPERTY>
<PROPERTY>description = One
two</PROPERTY></VARIABLE>
<VARIABLE><NAME>Saison</NAME><OUTCOME>'\\'été\\''</OUTCOME><OUTCOME>mid</OUTCOME><OUTCOME>late</OUTCOME></VARIABLE>
<VARIABLE><NAME>Wet</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME><PROPERTY> position=(150,200)</PROPERTY></VARIABLE>
<DEFINITION><FOR>Rain</FOR><TABLE>0.2 0.8</TABLE></DEFINITION>
<DEFINITION><FOR>Saison</FOR><TABLE>0.33 0.33 0.33</TABLE></DEFINITION>
<DEFINITION><FOR>Wet</FOR><GIVEN>Rain</GIVEN><GIVEN>Saison</GIVEN>
<TABLE>0.1 0.9 0.2 0.8 0.3 0.7 <!-- no rain --> 0.4 0.6 0.5 0.5 0.6 0.4</TABLE></DEFINITION>
</NETWORK></BIF>
"""

OLD_XMLBIF = (
    XMLBIF.replace("?xml version", "?XML VERSION")
    .replace("DEFINITION", "PROBABILITY")
    .replace("OUTCOME", "VALUE")
    .replace(
        "0.1 0.9 0.2 0.8 0.3 0.7 <!-- no rain --> 0.4 0.6 0.5 0.5 0.6 0.4",
        ".1 .2 .3 .4 .5 .6 .9 .8 .7 .6 .5 .4",
    )
)

DAGITTY = """dag {
bb="0,0,1,1"
"Air, \\"bad\\"" [exposure,pos="0.1,0.5"]
Cough [outcome,pos="0.9,0.5"]
Age [adjusted,pos="0.5,0.1"]
Age -> { "Air, \\"bad\\"" Cough }; Cough <- "Air, \\"bad\\""
Age <-> Cough
}
"""

GARDENS = {"xdsl": XDSL, "net": NET, "dne": DNE, "xmlbif": XMLBIF, "old xmlbif": OLD_XMLBIF}
