//! The light transport, which the kernels and the host both run.

use isowave::device;

#[device]
pub mod scene {
    use isowave::DeviceCopy;
    use isowave_toolbox::vector::Vec3;

    const BOUNCES: u32 = 6;
    /// Keeps a ray from hitting the surface that it leaves.
    const NEAR: f32 = 0.002;

    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    pub struct Sphere {
        pub centre: Vec3,
        pub radius: f32,
        pub colour: Vec3,
        /// 0 is matt, up to 1 is ever smoother metal, and more is the refractive index of glass.
        pub finish: f32,
    }

    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    pub struct Camera {
        pub eye: Vec3,
        pub width: u32,
        pub height: u32,
        pub samples: u32,
    }

    enum Material {
        Matt,
        Metal { roughness: f32 },
        Glass { index: f32 },
    }

    #[derive(Clone, Copy)]
    struct Ray {
        origin: Vec3,
        direction: Vec3,
    }

    /// A permuted congruential generator.
    struct Random(u32);

    impl Random {
        fn fraction(&mut self) -> f32 {
            self.0 = self.0.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
            let word = ((self.0 >> ((self.0 >> 28) + 4)) ^ self.0).wrapping_mul(277_803_737);
            ((word >> 22 ^ word) >> 8) as f32 / 16_777_216.0
        }

        fn direction(&mut self) -> Vec3 {
            loop {
                let point = Vec3::new(self.fraction(), self.fraction(), self.fraction());
                let point = point * 2.0 - Vec3::ONE;
                if (0.001..1.0).contains(&point.dot(point)) {
                    return point.normalize();
                }
            }
        }
    }

    impl Sphere {
        fn distance(&self, ray: Ray) -> Option<f32> {
            let offset = self.centre - ray.origin;
            let along = offset.dot(ray.direction);
            let across = offset - ray.direction * along;
            let square = self.radius * self.radius - across.dot(across);
            if square < 0.0 {
                return None;
            }
            let half = square.sqrt();
            match (along - half, along + half) {
                (entry, _) if entry > NEAR => Some(entry),
                (_, exit) if exit > NEAR => Some(exit),
                _ => None,
            }
        }

        fn material(&self) -> Material {
            match self.finish {
                index if index > 1.0 => Material::Glass { index },
                finish if finish > 0.0 => Material::Metal {
                    roughness: 1.0 - finish,
                },
                _ => Material::Matt,
            }
        }
    }

    impl Material {
        /// Where a ray goes next, unless it is absorbed.
        fn scatter(&self, incoming: Vec3, outward: Vec3, random: &mut Random) -> Option<Vec3> {
            let entering = incoming.dot(outward) < 0.0;
            let normal = if entering { outward } else { -outward };
            let direction = match *self {
                Self::Matt => normal + random.direction(),
                Self::Metal { roughness } => {
                    incoming.reflect(normal) + random.direction() * roughness
                }
                Self::Glass { index } => {
                    let ratio = if entering { 1.0 / index } else { index };
                    let cosine = -incoming.dot(normal);
                    let square = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
                    if square > 0.0 && random.fraction() > reflectance(cosine, index) {
                        let bent = incoming * ratio + normal * (ratio * cosine - square.sqrt());
                        return Some(bent.normalize());
                    }
                    incoming.reflect(normal)
                }
            };
            (direction.dot(normal) > 1e-4).then(|| direction.normalize())
        }
    }

    /// Schlick's approximation.
    fn reflectance(cosine: f32, index: f32) -> f32 {
        let (head_on, slant) = ((1.0 - index) / (1.0 + index), 1.0 - cosine);
        let head_on = head_on * head_on;
        head_on + (1.0 - head_on) * (slant * slant) * (slant * slant) * slant
    }

    fn sky(direction: Vec3) -> Vec3 {
        let glow = direction.dot(Vec3::new(-0.6, 0.64, 0.48)).max(0.0);
        let glow = glow * glow * glow * glow;
        Vec3::new(0.75, 0.8, 0.9) - Vec3::new(0.6, 0.5, 0.25) * direction.y.max(0.0)
            + Vec3::new(3.0, 2.5, 1.8) * (glow * glow)
    }

    fn radiance(spheres: &[Sphere], mut ray: Ray, random: &mut Random) -> Option<Vec3> {
        let mut filter = Vec3::ONE;
        for _ in 0..BOUNCES {
            let mut nearest: Option<(f32, usize)> = None;
            for (index, sphere) in spheres.iter().enumerate() {
                if let Some(distance) = sphere.distance(ray)
                    && nearest.is_none_or(|(best, _)| distance < best)
                {
                    nearest = Some((distance, index));
                }
            }
            let Some((distance, index)) = nearest else {
                return Some(filter * sky(ray.direction));
            };
            let sphere = &spheres[index];
            let origin = ray.origin + ray.direction * distance;
            let outward = (origin - sphere.centre).normalize();
            let direction = sphere.material().scatter(ray.direction, outward, random)?;
            ray = Ray { origin, direction };
            filter = filter * sphere.colour;
        }
        None
    }

    impl Camera {
        /// The light that reaches a pixel. The camera looks down the negative z axis.
        pub fn pixel(&self, spheres: &[Sphere], x: u32, y: u32) -> Vec3 {
            let mut random = Random((y * self.width + x).wrapping_mul(0x9e37_79b9));
            let (width, height) = (self.width as f32, self.height as f32);
            let mut total = Vec3::ZERO;
            for _ in 0..self.samples {
                let right = x as f32 + random.fraction() - 0.5 * width;
                let up = 0.35 * height - y as f32 - random.fraction();
                let ray = Ray {
                    origin: self.eye,
                    direction: Vec3::new(right, up, -1.7 * height).normalize(),
                };
                total = total + radiance(spheres, ray, &mut random).unwrap_or(Vec3::ZERO);
            }
            total * (1.0 / self.samples as f32)
        }
    }

    /// A pixel's bytes, with highlights compressed and a gamma of 2.
    pub fn develop(light: Vec3, exposure: f32) -> [u8; 3] {
        let level = (light * exposure).map(|value| 255.0 * (value / (1.0 + value)).sqrt());
        [level.x as u8, level.y as u8, level.z as u8]
    }
}

#[device]
pub mod metering {
    use isowave_toolbox::operator::Operator;
    use isowave_toolbox::vector::Vec3;

    /// Keeps the greater of each channel.
    pub struct Brightest;

    impl Operator<Vec3> for Brightest {
        fn combine(a: Vec3, b: Vec3) -> Vec3 {
            Vec3::new(a.x.max(b.x), a.y.max(b.y), a.z.max(b.z))
        }
    }
}
