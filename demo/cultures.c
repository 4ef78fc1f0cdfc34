/* Nobody here is a Maria or a Papadopoulou: the demo's hint relies on there being only one. */
#include "demo/cultures.h"

#include "base/alloc.h"

#define LATIN "A B C D E F G H I J K L M N O P R S T V W"
#define GREEK "Α=a Β=v Γ=g Δ=d Ε=e Ζ=z Θ=th Ι=i Κ=k Λ=l Μ=m Ν=n Π=p Σ=s Τ=t Φ=f Χ=ch"
#define POSSESSIVE "%s’s %s"

const struct culture cultures[] = {
    {8,
     "Ελένη=eleni Σοφία=sofia Κατερίνα=katerina Δήμητρα=dimitra Ιωάννα=ioanna Ζωή=zoi "
     "Χριστίνα=christina Αθηνά=athina Δέσποινα=despina Ειρήνη=irini Φωτεινή=fotini Δάφνη=dafni "
     "Βασιλική=vasiliki Αγγελική=angeliki Μυρτώ=myrto Δανάη=danai",
     "Γεωργίου=georgiou Νικολάου=nikolaou Οικονόμου=oikonomou Βλάχου=vlachou Μακρή=makri "
     "Αντωνίου=antoniou Καραγιάννη=karagianni Δημητρίου=dimitriou Αλεξίου=alexiou Σαμαρά=samara "
     "Παππά=pappa Ιωαννίδου=ioannidou Σταύρου=stavrou Λαμπράκη=lambraki Ράπτη=rapti Γαλάνη=galani",
     GREEK, "%2$s (%1$s)"},
    {8,
     "Γιώργος=giorgos Δημήτρης=dimitris Κώστας=kostas Γιάννης=giannis Ανδρέας=andreas "
     "Πέτρος=petros Σταύρος=stavros Θανάσης=thanasis Μιχάλης=michalis Χρήστος=christos Άρης=aris "
     "Σπύρος=spyros Παύλος=pavlos Ηλίας=ilias Μάνος=manos Στέφανος=stefanos",
     "Γεωργίου=georgiou Νικολάου=nikolaou Οικονόμου=oikonomou Βλάχος=vlachos Μακρής=makris "
     "Αντωνίου=antoniou Καραγιάννης=karagiannis Δημητρίου=dimitriou Αλεξίου=alexiou "
     "Σαμαράς=samaras Παππάς=pappas Ιωαννίδης=ioannidis Λαμπράκης=lambrakis Ράπτης=raptis "
     "Γαλάνης=galanis Κατσαρός=katsaros",
     GREEK, "%2$s (%1$s)"},
    {15,
     "Søren Åsa Björn Jürgen Maja Freja Lars Ingrid Astrid Mikkel Henrik Saara Jörg Annika Lukas "
     "Greta Nils Sigrid Matthias Liv Emil Katrin Joost Femke Aino Eero Malin Rasmus",
     "Sørensen Lindström Müller Schröder Jørgensen Mäkinen Nyström Bergström Hansen Krüger Åberg "
     "Virtanen Becker Vogel Dahl Møller Jansen Visser Köhler Lund Holm Brandt Järvinen Engel "
     "Sjöberg Bakker",
     LATIN, POSSESSIVE},
    {18,
     "Elena José Inês François Chloé Léa André Lucía Íñigo João Amélie Matteo Giulia Niccolò Zoë "
     "Raúl Céline Tomás Chiara Hélène Sofía Álvaro Noémie Paolo Beatriz Rémi Núria Luca Camille",
     "García Fernández Muñoz Lefèvre Gonçalves Rossi Bianchi Moreau Pérez Araújo Girard Conti "
     "Ibáñez Dubois Sánchez Simões Romano Mercier Ortega Ferreira Léger Galli Núñez Fontaine "
     "Marchetti Peña Bérard Costa",
     LATIN, POSSESSIVE},
    {7,
     "Łukasz Zsófia Tomáš Jiří Agnieszka Ondřej Bálint Katarzyna Miloš Réka Paweł Ivana Ștefan "
     "Dóra Matěj Ilinca Michał Eszter",
     "Nowak Kovács Wójcik Szabó Horvat Popescu Mazur Tóth Jovanović Kovačić Krawczyk Németh "
     "Ionescu Zając Babić Molnár Król Petrović",
     LATIN, POSSESSIVE},
    {4,
     "健二=kenji 陽子=yoko 翔太=shota 美咲=misaki 大輔=daisuke 結衣=yui 直樹=naoki 葵=aoi "
     "拓海=takumi "
     "さくら=sakura 蓮=ren 恵=megumi 亮=ryo 真由=mayu 誠=makoto 彩=aya",
     "佐藤=sato 鈴木=suzuki 高橋=takahashi 田中=tanaka 渡辺=watanabe 伊藤=ito 山本=yamamoto "
     "中村=nakamura 小林=kobayashi 加藤=kato 吉田=yoshida 山田=yamada 松本=matsumoto 井上=inoue",
     NULL, "%sの%s"},
    {3,
     "伟=wei 芳=fang 静=jing 磊=lei 秀英=xiuying 浩然=haoran 欣怡=xinyi 子涵=zihan 宇轩=yuxuan "
     "敏=min "
     "俊杰=junjie 雨桐=yutong 婷=ting 涛=tao",
     "王=wang 李=li 张=zhang 刘=liu 陈=chen 杨=yang 黄=huang 赵=zhao 吴=wu 周=zhou 徐=xu 孙=sun",
     NULL, "%s的%s"},
    {2,
     "민준=minjun 서연=seoyeon 지호=jiho 하은=haeun 도윤=doyun 지우=jiwoo 수빈=subin 현우=hyunwoo",
     "김=kim 이=lee 박=park 최=choi 정=jung 강=kang 조=cho 윤=yoon", NULL, "%s의 %s"},
    {35,
     "Alice Ben Priya Omar Hannah Tom Grace Daniel Aisha Sam Ruth Oliver Nadia Jack Leila Arjun "
     "Emma Noah Fatima Liam Chidi Amara Ravi Kate Yusuf Megan Owen Tara Isaac Naomi Adam Claire "
     "Kofi Erin Victor Imogen Rohan Holly Felix Anita Peter Laura Simon Maya George Nina Hugo Iris",
     "Smith Patel Okafor Walsh Khan Turner Hughes Bennett Clarke Mensah Sharma Murphy Reid Foster "
     "Haddad Evans Brooks Nair Campbell Osei Doyle Harper Iyer Morgan Ellis Rahman Price Adeyemi "
     "Fraser Cohen Shaw Barnes Gupta Kelly Lawson Mitchell Porter Quinn Rao Sutton Taylor Webb "
     "Young Abbott Carter Dixon",
     LATIN, POSSESSIVE},
};

const size_t culture_count = COUNT(cultures);
